use tool_runtime::{Registry, RegistryBuilder, discover, tool};

use crate::answer;

fn names(builder: RegistryBuilder) -> Vec<String> {
    let tools = builder.build().unwrap().list();
    tools
        .iter()
        .map(|tool| tool.definition().name.clone())
        .collect()
}

mod weather {
    /// Forecasts.
    #[tool_runtime::tool]
    async fn forecast() {}

    pub mod alerts {
        /// Warns.
        #[tool_runtime::tool]
        pub async fn storm_alert() {}

        pub fn parents_tools() -> tool_runtime::RegistryBuilder {
            tool_runtime::discover!(super)
        }
    }
}

#[test]
fn a_module_is_named_as_rust_would_name_it() {
    let weather = ["forecast", "storm_alert"];
    assert_eq!(names(discover!(weather)), weather);
    assert_eq!(names(discover!(self::weather)), weather);
    assert_eq!(
        names(discover!(crate::discovery::weather, weather::alerts,)),
        weather
    );
    assert_eq!(names(weather::alerts::parents_tools()), weather);
    assert_eq!(names(discover!(weather::alerts)), ["storm_alert"]);
}

#[tokio::test]
async fn only_the_named_part_of_another_crate_is_registered() {
    assert_eq!(names(discover!(guest::strict)), ["greet", "halve"]);
    assert!(
        names(discover!(guest).provide(guest::methods::Glossary(&[])))
            .contains(&"uninvited".to_owned())
    );
    let registry = discover!(guest::strict, guest::shadowed).build().unwrap();
    assert_eq!(
        answer(&registry, "greet", r#"{"firstName": "Ada"}"#).await,
        "Hello, Ada!"
    );
    assert_eq!(answer(&registry, "halve", "{}").await, 1.5);
    assert_eq!(answer(&registry, "call", r#"{"call": "abc"}"#).await, 3);
}

#[test]
fn crate_means_the_one_that_the_macro_is_written_in() {
    assert_eq!(names(guest::tools()), ["erase_user", "greet", "halve"]);
}

#[test]
fn a_re_exported_or_renamed_place_is_found_by_its_own_path() {
    use guest::strict::nested as maths;
    assert_eq!(
        names(discover!(maths as "guest::strict::nested")),
        ["halve"]
    );
}

#[test]
fn a_place_without_tools_is_an_error_that_lists_those_with_some() {
    let error = discover!(weather, guest::empty)
        .build()
        .unwrap_err()
        .to_string();
    for part in ["guest::empty", "discovery.rs:", "guest::strict"] {
        assert!(error.contains(part), "{part} is not in: {error}");
    }
}

/// Takes a name that the other crate has too.
#[tool(name = "halve")]
async fn halve_again() {}

#[test]
fn a_name_in_two_crates_is_an_error_that_shows_both() {
    let error = discover!(self, guest::strict)
        .build()
        .unwrap_err()
        .to_string();
    for part in ["`halve`", "discovery.rs:", "strict.rs:"] {
        assert!(error.contains(part), "{part} is not in: {error}");
    }
}

#[test]
fn one_function_is_registered_without_discovery() {
    let builder = Registry::builder().register(&guest::strict::GREET_TOOL);
    assert_eq!(
        names(builder.register(&weather::alerts::STORM_ALERT_TOOL)),
        ["greet", "storm_alert"]
    );
}
