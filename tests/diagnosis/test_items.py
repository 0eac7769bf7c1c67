"""The short cuts for a list that only grew give what a search of every item gives."""

from itertools import product

from statelab.diagnosis.items import missing_from, repeats_of

LISTS = [list(items) for length in range(4) for items in product("abc", repeat=length)]


def test_repeats_are_the_items_that_the_old_list_has():
    for old, items in product(LISTS, repeat=2):
        assert repeats_of(old, items) == [item for item in items if item in old]


def test_missing_items_are_those_that_the_new_list_lacks():
    for new, old in product(LISTS, repeat=2):
        assert missing_from(new, old) == [item for item in old if item not in new]
