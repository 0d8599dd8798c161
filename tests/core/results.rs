//! What comes back from a call.

use serde::Serialize;
use serde_json::{Value, json};
use tool_runtime::{
    Arguments, Content, Definition, ErrorKind, Handler, Output, Registry, Tool, ToolContext,
    ToolError,
};

use tool_runtime_tests::paths;

struct Answers(fn() -> Result<Output, ToolError>);

impl Handler for Answers {
    async fn call(&self, _: Arguments<'_>, _: &mut ToolContext) -> Result<Output, ToolError> {
        self.0()
    }
}

async fn call(definition: Definition, answer: Answers) -> Result<Output, ToolError> {
    let registry = Registry::builder().register(Tool::new(definition, answer));
    registry.build().unwrap().call("t", "{}").await
}

fn definition() -> Definition {
    Definition::new("t", "Answers.")
}

#[test]
fn a_float_that_json_cannot_hold_is_an_error_wherever_it_is() {
    #[derive(Serialize)]
    struct Reading {
        values: Vec<Option<f32>>,
    }
    let reading = |value| {
        Output::serialize(&Reading {
            values: vec![None, Some(value)],
        })
    };
    assert_eq!(reading(0.5).unwrap().json(), r#"{"values":[null,0.5]}"#);
    for value in [f32::NAN, f32::INFINITY] {
        assert_eq!(reading(value).unwrap_err().kind(), ErrorKind::InvalidResult);
    }
}

#[tokio::test]
async fn a_result_that_breaks_its_schema_is_an_error() {
    let bounded = definition().with_output_schema(json!({ "items": { "maximum": 5 } }));
    let error = call(bounded, Answers(|| Output::serialize(&[5, 6])))
        .await
        .unwrap_err();
    assert_eq!(
        (error.kind(), paths(&error)),
        (ErrorKind::InvalidResult, vec!["/1"])
    );
}

#[tokio::test]
async fn text_and_blocks_have_a_form_for_programs_and_one_for_models() {
    let text = call(definition(), Answers(|| Ok(Output::text("a \"b\""))))
        .await
        .unwrap();
    assert_eq!(
        (&*text.json(), &*text.to_text()),
        (r#""a \"b\"""#, "a \"b\"")
    );

    let picture = Answers(|| Ok(Content::image([1, 2, 3], "image/png").into()));
    let picture = call(definition(), picture).await.unwrap();
    assert_eq!(
        picture.parse::<Value>().unwrap(),
        json!([{ "type": "image", "data": "AQID", "mimeType": "image/png" }])
    );
    assert_eq!(picture.to_text(), "[an image, image/png]");
}

#[tokio::test]
async fn a_panic_fails_its_call_and_keeps_its_text_from_the_model() {
    let error = call(definition(), Answers(|| panic!("key 0xSECRET")))
        .await
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Panicked);
    assert!(!format!("{error} {}", json!(error)).contains("SECRET"));
    assert_eq!(
        std::error::Error::source(&error).unwrap().to_string(),
        "key 0xSECRET"
    );
}

#[test]
fn a_wrapped_tool_error_keeps_its_kind() {
    #[derive(Debug)]
    struct Wrapper(ToolError);
    impl std::fmt::Display for Wrapper {
        fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            f.write_str("could not pay")
        }
    }
    impl std::error::Error for Wrapper {
        fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
            Some(&self.0)
        }
    }
    let error = ToolError::from_error(Wrapper(ToolError::new(ErrorKind::Denied, "no consent")));
    assert_eq!(
        (error.kind(), error.message()),
        (ErrorKind::Denied, "could not pay: no consent")
    );
}

#[test]
fn text_is_written_as_serde_json_writes_it() {
    let mut random = fastrand::Rng::with_seed(7);
    for length in 0..200 {
        let letter =
            |_| [random.char('\0'..'\u{80}'), random.char(..), 'a', 'b'][random.usize(..4)];
        let text: String = (0..length).map(letter).collect();
        let written = tool_runtime::Output::serialize(&text).unwrap();
        assert_eq!(written.json(), serde_json::to_string(&text).unwrap());
    }
}
