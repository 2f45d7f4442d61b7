from tests.docs import facts_page


def test_the_page_is_up_to_date():
    assert facts_page.PAGE.read_text("utf-8") == facts_page.current(), "run `make docs`"
