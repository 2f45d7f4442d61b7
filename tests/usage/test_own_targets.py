from tests.usage.programs import GRAPH

WATCH = '[langgraph.limit]\nsymbol = "langgraph.LIMIT"\nbounds = "steps"\n'


def test_a_watch_that_says_nothing_of_sites_hides_none(scan):
    (packaged,) = scan(GRAPH).sites
    assert packaged.calls
    assert scan({"targets.toml": WATCH}).sites == (packaged,)


def test_a_site_of_the_watch_hides_no_other(scan):
    own = WATCH + 'scan = { made_by = "langgraph.Own", set_in = "made.limit" }'
    assert [each.fact for each in scan({"app.py": GRAPH, "targets.toml": own}).sites] == [
        "recursion_limit"
    ]
