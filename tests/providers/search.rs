use serde_json::json;
use tool_runtime::{Definition, Registry};

use tool_runtime_tests::{echo_tool, names, registry_of};

fn catalogue() -> Registry {
    let mut swap = Definition::new("jupiter", "Routes through an aggregator.");
    swap.similes.push("swap tokens".into());
    registry_of([
        swap,
        Definition::new("getHTTPStatus", "Checks a site."),
        Definition::new("find_movies", "Lists movies by genre."),
        Definition::new("movies", "Counts what is in the archive."),
        Definition::new("set_timezone", "Changes the clock."),
        Definition::new("translate", "翻译文本"),
        Definition::new("book_ride", "Books a ride.").with_input_schema(json!({
            "type": "object",
            "properties": { "class": { "enum": ["comfort", "limousine"] } },
        })),
    ])
}

#[test]
fn finds_a_tool_however_it_is_asked_for() {
    let registry = catalogue();
    for (query, wanted) in [
        ("http status", "getHTTPStatus"),
        ("booking two rides", "book_ride"),
        ("I need a taxi", "book_ride"),
        ("a limousine, please", "book_ride"),
        ("swap some tokens", "jupiter"),
        ("which time zone", "set_timezone"),
        ("aggregtor", "jupiter"),
        ("jupi", "jupiter"),
        ("请翻译这句话", "translate"),
        ("a movie of the comedy genre", "find_movies"),
        ("movies", "movies"),
    ] {
        assert_eq!(names(&registry.search(query, 1)), [wanted], "{query}");
    }
}

#[test]
fn returns_only_matches_up_to_the_limit() {
    let registry = catalogue();
    assert_eq!(registry.search("movie", usize::MAX).len(), 2);
    for (query, limit) in [("movie", 0), ("", 5), ("the of and", 5), ("xylophone", 5)] {
        assert!(registry.search(query, limit).is_empty(), "{query}");
    }
    assert!(registry_of([]).search("movie", 5).is_empty());
}

#[test]
fn follows_changes_and_subsets() {
    let registry = catalogue();
    assert!(registry.search("xylophone", 5).is_empty());
    registry
        .register(echo_tool(Definition::new("play", "Plays the xylophone.")))
        .unwrap();
    assert_eq!(names(&registry.search("xylophone", 5)), ["play"]);
    assert!(
        registry
            .only(["movies"])
            .unwrap()
            .search("xylophone", 5)
            .is_empty()
    );
    registry.unregister("play");
    assert!(registry.search("xylophone", 5).is_empty());
}
