import asyncio

import pytest
from langchain_core.documents import Document

from statelab.corpus import FAQ, HANDBOOK
from statelab.corpus.pages import read_pages, split_pages
from statelab.corpus.ranking import KeywordRetriever


def ranked(texts, question, **settings):
    retriever = KeywordRetriever(documents=[Document(text) for text in texts], **settings)
    return [hit.page_content for hit in retriever.invoke(question)]


def test_a_rare_word_counts_for_more_than_a_common_one():
    assert ranked(["red hat", "red bag", "blue fox"], "red fox")[0] == "blue fox"


def test_repeats_count_but_for_less_than_another_word_of_the_question():
    texts = ["owl elk elk elk", "fox fox fox fox", "fox owl elk elk"]
    assert ranked(texts, "fox owl", k=2) == ["fox owl elk elk", "fox fox fox fox"]


def test_a_shorter_document_wins_and_ties_keep_their_order():
    assert ranked(["fox elk owl", "fox b", "fox c"], "fox") == ["fox b", "fox c", "fox elk owl"]


@pytest.mark.parametrize("question", ["whale", "what is the", "", "?!"])
def test_nothing_is_found_without_a_shared_word(question):
    assert ranked(["what is the fox", ""], question) == []
    assert ranked([], question) == []


@pytest.mark.parametrize(
    ("written", "asked"),
    [
        ("merge", "Merging"),
        ("retries", "retry"),
        ("stopped", "stops"),
        ("classes", "class"),
        ("needed", "need"),
        ("add_messages", "message"),
        ("상태", "상태?"),
    ],
)
def test_forms_of_a_word_match(written, asked):
    assert ranked([written, "other"], asked) == [written]


def test_only_a_fuzzy_retriever_forgives_spelling():
    assert ranked(["checkpoint", "thread"], "chekpoint") == []
    assert ranked(["checkpoint", "thread"], "chekpoint", fuzzy=True) == ["checkpoint"]


def test_a_different_word_is_not_taken_for_a_misspelling():
    assert ranked(["changes", "thread"], "hangs", fuzzy=True) == []


def test_a_title_is_searched_too():
    documents = [Document("words"), Document("words", metadata={"title": "Foxes"})]
    assert KeywordRetriever(documents=documents).invoke("fox")[0].metadata["title"] == "Foxes"


def test_the_score_is_the_share_of_the_question_and_is_put_on_a_copy():
    documents = [Document("red fox", metadata={"n": 1}), Document("blue owl")]
    retriever = KeywordRetriever(documents=documents)
    assert retriever.invoke("red fox")[0].metadata == {"n": 1, "score": 1.0}
    assert retriever.invoke("red whale")[0].metadata["score"] == 0.5
    assert documents[0].metadata == {"n": 1}


def test_it_has_the_async_and_batch_forms_of_a_retriever():
    retriever = KeywordRetriever(documents=[Document("fox"), Document("owl")])
    assert retriever.batch(["owl"]) == [asyncio.run(retriever.ainvoke("owl"))] != [[]]


@pytest.mark.parametrize(
    ("question", "page"),
    [
        ("What is a reducer?", "handbook/reducers.md"),
        ("How do I delete a message?", "handbook/messages.md"),
        ("How can I pause for approval?", "handbook/interrupts.md"),
        ("In what order are parallel writes merged?", "handbook/parallel.md"),
        ("My graph runs forever", "faq/endless.md"),
        ("Why does the chatbot forget?", "faq/forgetful.md"),
    ],
)
def test_the_shipped_pages_answer_everyday_questions(question, page):
    children = split_pages(read_pages(HANDBOOK) + read_pages(FAQ))
    assert KeywordRetriever(documents=children).invoke(question)[0].metadata["parent_id"] == page
