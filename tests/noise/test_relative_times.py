"""An age is noise in every language, and a length of time that is a rule or a fact is told."""

import random
import re
from datetime import timedelta

import pytest
from babel import Locale
from babel.localedata import locale_identifiers

from feedscout import replay
from feedscout.text.durations import ages_in
from tests.support.listings import NOW, SENTENCE, URL, each, response, site

HOURS_IN = {"minute": 1 / 60, "hour": 1, "day": 24, "week": 168, "month": 730.5, "year": 8766}
ZEROS = {"arab": "٠", "arabext": "۰", "deva": "०", "beng": "০", "mymr": "၀", "thai": "๐", "tibt": "༠", "khmr": "០"}
FRAMES = {
    "alone": "<p>{}</p>",
    "after a name": "<p>Anna · {}</p>",
    "after an unknown word": "<p>Zorbatu {}</p>",
    "in a byline": "<p>Posted by Anna {}</p>",
    "in a cell": "<table><tr><th>File<th>Age<tr><td>Harbour plan<td>{}</table>",
    "in an item": each('<article><h2><a href="{href}">{title}</a></h2><p>Anna · {{}}</p></article>'),
}


def date_field(locale, name):
    return locale._data["date_fields"][name]


def has_words_for_ages(locale):
    """CLDR gives the others only "-3 m" for months, which is also a depth."""
    return date_field(locale, "month")["past"]["other"] != "-{0} m"


UNREAD = {"pcm", "rm", "mi", "hi_Latn"}
"""CLDR's short forms for these are the future, a French deadline, or the same for seconds as for hours."""
LANGUAGES = [
    name
    for name in sorted(locale_identifiers())
    if re.fullmatch(r"[a-z]{2,3}(_[A-Z][a-z]{3})?", name)
    and name not in UNREAD
    and has_words_for_ages(Locale.parse(name))
]


def ago(locale, count, unit, width, zero="0"):
    forms = date_field(locale, unit + width)["past"]
    digits = "".join(chr(ord(zero) + int(digit)) for digit in str(count))
    return (forms.get(locale.plural_form(count)) or forms["other"]).replace("{0}", digits)


def told(frame, texts, hours):
    """The texts that gave an entry, when each was fetched at its hour."""
    pages = [
        response(site(f"<p>{SENTENCE}</p>{frame.replace('{}', text)}", "Harbour"), at=NOW + timedelta(hours=hour))
        for text, hour in zip(texts, hours, strict=True)
    ]
    return [text for text, news in zip(texts[1:], replay({"url": URL}, pages)[1:], strict=True) if news]


@pytest.mark.parametrize("language", LANGUAGES)
def test_an_age_that_grows_is_noise_in_every_language(language):
    locale, chance = Locale.parse(language), random.Random(language)
    ages = [(chance.randint(1, 59), "minute"), (1, "hour"), (2, "hour"), (chance.randint(3, 23), "hour")]
    ages += [(1, "day"), (chance.randint(2, 6), "day"), (chance.randint(1, 3), "week")]
    for frame in chance.sample(sorted(FRAMES), 2):
        width = chance.choice(["", "-short", "-narrow"])
        zero = chance.choice(["0", ZEROS.get(locale.other_numbering_systems["native"], "0")])
        texts = [ago(locale, count, unit, width, zero) for count, unit in ages]
        if any(re.match("[-−–]", text) for text in texts):
            texts = [ago(locale, count, unit, "", zero) for count, unit in ages]  # signed ones have their own test
        assert told(FRAMES[frame], texts, [count * HOURS_IN[unit] for count, unit in ages]) == [], frame


@pytest.mark.parametrize("frame", FRAMES)
@pytest.mark.parametrize(
    "texts",
    [
        ("Päivitetty tunti sitten", "Päivitetty 3 tuntia sitten", "Päivitetty eilen", "Päivitetty 2 päivää sitten"),
        ("muutama sekunti sitten", "kaksi tuntia sitten", "päivä sitten"),
        ("5 minutit tagasi", "2 tundi tagasi", "eile"),
        ("לפני שעה", "לפני שעתיים", "לפני 3 שעות"),
        ("Diperbarui sejam yang lalu", "Diperbarui 3 jam lalu", "Diperbarui kemarin", "Diperbarui sehari yang lalu"),
        ("Cập nhật một giờ trước", "Cập nhật 3 giờ trước", "Cập nhật hôm qua", "Cập nhật vài giây trước"),
        ("अपडेट एक घंटा पहले", "अपडेट ३ घंटे पहले", "अपडेट कल", "अपडेट 2 दिन पहले"),
        ("อัปเดตเมื่อ ๓ ชั่วโมงที่แล้ว", "อัปเดตเมื่อ 4 ชั่วโมงที่ผ่านมา", "อัปเดตเมื่อ 2 วันที่แล้ว"),
        ("منذ ساعة", "منذ ساعتين", "منذ ٣ ساعات", "أمس"),
        ("час назад", "2 часа назад", "несколько секунд назад"),
        ("පැය 3කට පෙර", "ඊයේ", "දින 2කට පෙර"),
        ("prieš 3 val.", "vakar", "prieš 2 dienas"),
        ("ပြီးခဲ့သည့် ၃ နာရီ", "မနေ့က", "ပြီးခဲ့သည့် ၂ ရက်"),
        ("11 months ago", "over 2 years ago", "less than 5 seconds ago"),
    ],
    ids=lambda texts: texts[0],
)
def test_a_stamp_as_sites_write_it_is_noise_whenever_it_is_fetched(frame, texts):
    assert told(FRAMES[frame].replace("Zorbatu ", "").replace("by Anna ", ""), texts, range(len(texts))) == []


@pytest.mark.parametrize("frame", ["<p>{}</p>", "<ul><li>{}</ul>", "<table><tr><td>Terms<td>{}</table>"])
@pytest.mark.parametrize(
    "rule",
    [
        *("Cancel {} days before departure", "Ships in {} days", "Bought less than {} days ago"),
        *("Ostettu alle {} päivää sitten", "Dibeli kurang dari {} hari yang lalu", "Куплен менее {} дней назад"),
        *("Hủy {} ngày trước khởi hành", "Đặt vé {} ngày trước", "{} ngày trước chuyến bay", "Trước {} giờ"),
        *("Cập nhật {} ngày trước chuyến bay", "प्रस्थान से {} दिन पहले रद्द करें", "यात्रा से {} दिन पहले"),
        *("Kalkıştan {} gün önce", "{} gün önce iptal", "出発の{}日前", "開催の{}日前", "출발 {}일 전 취소"),
        *("起飞{}小时前", "الإلغاء قبل {} أيام", "قبل {} أيام من السفر", "{} روز قبل از پرواز"),
        *("Atšaukti prieš {} dienas", "Water level: -{} m", "Bias -{} V", "Delivery 1-{} d", "Avant {} h"),
    ],
)
def test_a_rule_is_told_even_if_it_grows_as_an_age_would(frame, rule):
    texts = [rule.format(count) for count in (3, 4, 5)]
    assert told(frame, texts, [0, 1, 25]) == texts[1:]


@pytest.mark.parametrize("frame", FRAMES)
@pytest.mark.parametrize("language", ["fr", "ru", "sv", "nb", "is", "pt_PT", "aa"])
def test_an_age_that_has_only_a_minus_sign_is_noise(language, frame):
    ages = [(3, "hour"), (4, "hour"), (1, "day"), (2, "day"), (3, "week")]
    texts = [ago(Locale.parse(language), count, unit, "-narrow") for count, unit in ages]
    assert told(FRAMES[frame], texts, [count * HOURS_IN[unit] for count, unit in ages]) == []


def test_the_word_for_two_hours_counts_as_two():
    assert [age.seconds for text in ("قبل ساعتين", "לפני שעתיים") for age in ages_in(text)] == [7200, 7200]


def test_a_rules_label_may_stand_in_the_cell_before_it():
    texts = ["3 ngày trước", "4 ngày trước"]
    assert told("<table><tr><td>Hủy miễn phí<td>{}</table>", texts, [0, 24]) == texts[1:]


@pytest.mark.parametrize("text", ["Zorbatu {} giờ trước", "Zorbatu {} घंटे पहले", "Offset -{} h", "Offset</p><p>-{} h"])
def test_what_may_be_an_age_is_noise_only_while_it_keeps_time(text):
    texts = [text.format(count) for count in (3, 4, 9, 2)]
    assert told("<p>{}</p>", texts, range(4)) == texts[2:]


@pytest.mark.parametrize(
    "texts",
    [
        ("Suljettu eilen", "Suljettu tänään"),
        ("डिलीवरी आज", "डिलीवरी कल"),
        ("Anna", "Anna</p><p>Jana"),
        ("Captain: Leo", "Captain: Lani"),
        ("Frying", "Frying pan"),
        ("Anmeldung", "Anmeldung hier"),
        ("Auki 3 tuntia sitten", "Suljettu eilen"),
    ],
)
def test_a_day_that_is_the_news_and_a_word_that_looks_like_a_day_are_told(texts):
    assert told("<p>{}</p>", texts, [0, 1]) == [texts[1]]
