"""Words in any script."""

import pytest

from feedscout.text.words import link_words, name_words, without_spacing, word_count, words_of


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Fähre: 1,299.00 at 07:10!", ["fähre", "1,299.00", "at", "07:10"]),
        ("नई समय सारणी", ["नई", "समय", "सारणी"]),
        ("新時刻表", ["新", "時", "刻", "表"]),
    ],
)
def test_figures_stay_whole_and_marks_stay_with_their_letters(text, words):
    assert words_of(text) == words


@pytest.mark.parametrize(("text", "count"), [("Pier 2 is closed", 3), ("4.50 €", 0), ("桟橋は閉鎖中", 2)])
def test_words_are_counted_as_a_reader_would(text, count):
    assert word_count(text) == count


def test_only_spaces_that_change_no_word_are_taken_out():
    assert without_spacing("Fare ( adult ) : 4") == without_spacing("Fare(adult): 4")
    assert without_spacing("now here") != without_spacing("nowhere")
    assert without_spacing("1, 200") != without_spacing("1,200")


def test_a_generated_name_has_no_words_of_its_own():
    assert name_words("likeCount like-count css-3ad9f") == ["like", "count", "like", "count", "css"]


def test_a_link_is_read_without_escapes_accents_and_hashes():
    assert link_words("/F%C3%A4hre_WinterPlan-2026.3fa9c0de12.pdf") == ["fahre", "winter", "plan", "2026", "pdf"]
