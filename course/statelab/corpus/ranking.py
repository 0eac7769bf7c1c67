"""BM25 behind LangChain's retriever interface."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from difflib import get_close_matches
from typing import Any

from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever
from pydantic import Field, PrivateAttr

SATURATION = 1.2  # BM25's k1: how soon repeats of a word stop counting
LENGTH_PENALTY = 0.75  # BM25's b
MIN_SIMILARITY = 0.8  # how close a misspelt word must be

_STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a about an and any are as at be but by can could did do does doesn don for from get had
        has have how i if in into is isn it its me mean my of on or s should so t than that the
        their them then there these they this to use was we were what when where which who why will
        with would you your between difference explain please tell work works""",
    )
)


class KeywordRetriever(BaseRetriever):
    """The `k` documents that best match a question's words, best first.

    Each is a copy whose metadata has a `score` from 0 to 1: roughly the share of the question that
    it covers, with rare words counting most. Documents that share no word are left out. With
    `fuzzy`, a word that no document has is taken as the closest one that some document does have.
    """

    documents: list[Document] = Field(repr=False)
    k: int = Field(default=4, ge=1)
    fuzzy: bool = False

    # For each word, how strongly each document has it: 1 for once in one of average length.
    _index: dict[str, dict[int, float]] = PrivateAttr()

    def model_post_init(self, context: Any, /) -> None:
        super().model_post_init(context)
        texts = [_words(f"{d.metadata.get('title', '')} {d.page_content}") for d in self.documents]
        total = sum(map(len, texts))
        index: dict[str, dict[int, float]] = defaultdict(dict)
        for position, words in enumerate(texts):
            length = len(words) * len(texts) / (total or 1)
            damping = SATURATION * (1 - LENGTH_PENALTY + LENGTH_PENALTY * length)
            for word, count in Counter(words).items():
                index[word][position] = count * (SATURATION + 1) / (count + damping)
        self._index = dict(index)

    def _get_relevant_documents(self, query: str, *, run_manager: Any) -> list[Document]:
        scores: dict[int, float] = defaultdict(float)
        whole_question = 0.0
        for word in dict.fromkeys(map(self._correct_spelling, _words(query))):
            holders = self._index.get(word, {})
            # A word that nobody has counts as the rarest, not as more than that.
            found = max(len(holders), 1)
            rarity = math.log(1 + (len(self.documents) - found + 0.5) / (found + 0.5))
            whole_question += rarity
            for position, strength in holders.items():
                scores[position] += rarity * strength
        best = sorted(scores, key=lambda position: (-scores[position], position))[: self.k]
        return [_scored(self.documents[p], scores[p] / whole_question) for p in best]

    def _correct_spelling(self, word: str) -> str:
        if word in self._index or not self.fuzzy:
            return word
        # People seldom get the first letter wrong, and "hang" is no misspelling of "change".
        alike = [known for known in self._index if known[0] == word[0]]
        return next(iter(get_close_matches(word, alike, n=1, cutoff=MIN_SIMILARITY)), word)


def _scored(document: Document, share: float) -> Document:
    score = max(0.01, round(min(share, 1.0), 2))
    return document.model_copy(update={"metadata": {**document.metadata, "score": score}})


def _words(text: str) -> list[str]:
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).casefold())
    return [_stem(word) for word in words if word not in _STOP_WORDS]


def _stem(word: str) -> str:
    """Drop common English endings, so that "merge", "merges" and "merging" are one word."""
    word = re.sub(r"(?<=..)ie[sd]$", "y", word)
    word = re.sub(r"(?<=..[^s])s$", "", word)
    word = re.sub(r"(?<=...)(?<!e)ed$|(?<=...)ing$", "", word)
    word = re.sub(r"(?<=...)e$", "", word)
    return re.sub(r"(?<=..)([a-z])\1$", r"\1", word)
