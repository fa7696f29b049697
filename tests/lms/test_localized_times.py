import pytest

from grader.lms.localized_times import parse_localized_time


@pytest.mark.parametrize(
    "text",
    [
        "mercredi 14 octobre 2026, 21:58",
        "14 octobre 2026, 21:58",
        "Mittwoch, 14. Oktober 2026, 21:58",
        "miércoles, 14 de octubre de 2026, 21:58",
        "mércores, 14 de outubro de 2026, 9:58 p.m.",
        "dimecres, 14 d’octubre 2026, 21:58",
        "Epearen luzapena eman da asteazkena, 2026(e)ko urriaren 14(e)an, 21:58(e)tan arte",
        "среда, 14 октября 2026, 21:58",
        "Τετάρτη, 14 Οκτωβρίου 2026, 9:58 μμ",
        "Çarşamba, 14 Ekim 2026, 9:58 ÖS",
        "الأربعاء، ١٤ أكتوبر ٢٠٢٦، ٩:٥٨ م",
        "2026年 10月 14日(水曜日) 21:58",
        "延期到：2026年10月14日 星期三 21:58",
        "수요일, 14 10월 2026, 9:58 오후",
        "Thứ Tư, 14 tháng 10 2026, 9:58 PM",
        "srijeda, 14. listopada 2026., 21:58",  # listopada is November in Polish
    ],
)
def test_a_translated_time_is_parsed(text):
    assert str(parse_localized_time(text)) == "2026-10-14 21:58:00"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("14 listopada 2026, 21:58", "several readings"),
        ("mercredi 14 octobre 2026, 9:58 soir", "can be read"),
        ("วันพุธ, 14 ตุลาคม 2569, 21:58", "can be read"),
        ("14 octobre 2026", "can be read"),
    ],
)
def test_an_uncertain_time_is_rejected(text, cause):
    with pytest.raises(ValueError, match=cause):
        parse_localized_time(text)
