//! From checked JSON to Rust values.

use std::collections::BTreeMap;
use std::net::SocketAddr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use tool_runtime_tests::{echo, paths};

#[derive(Serialize, Deserialize, JsonSchema)]
struct One<T> {
    x: T,
}

async fn read<T>(json: &str) -> Result<String, Vec<String>>
where
    T: Serialize + serde::de::DeserializeOwned + JsonSchema + Send + 'static,
{
    let registry = echo::<One<T>>().build().unwrap();
    match registry.call("echo", format!(r#"{{"x":{json}}}"#)).await {
        Ok(output) => Ok(output.parse::<One<Box<RawValue>>>().unwrap().x.to_string()),
        Err(error) => Err(paths(&error).into_iter().map(str::to_owned).collect()),
    }
}

fn at(path: &str) -> Result<String, Vec<String>> {
    Err(vec![path.to_owned()])
}

#[tokio::test]
async fn whole_numbers_are_exact_in_any_spelling() {
    assert_eq!(read::<u32>("2.5e3").await.unwrap(), "2500");
    assert_eq!(read::<u8>("-0.0").await.unwrap(), "0");
    assert_eq!(
        read::<u64>("9007199254740993.0").await.unwrap(),
        "9007199254740993"
    );
    assert_eq!(
        read::<i64>("-9223372036854775808").await.unwrap(),
        i64::MIN.to_string()
    );
    assert_eq!(
        read::<u128>(&format!("\"{}\"", u128::MAX)).await.unwrap(),
        u128::MAX.to_string()
    );
}

#[tokio::test]
async fn numbers_that_do_not_fit_are_refused() {
    assert_eq!(
        read::<Vec<u64>>("[1, 18446744073709551616]").await,
        at("/x/1")
    );
    assert_eq!(read::<i128>("1e39").await, at("/x"));
    assert_eq!(read::<f64>("1e999").await, at("/x"));
    assert_eq!(read::<f32>("1e-60").await, at("/x"));
}

#[tokio::test]
async fn a_long_integer_is_never_rounded_into_a_loose_value() {
    let long = "73000000000000000019";
    assert_eq!(read::<Box<RawValue>>(long).await.unwrap(), long);
    // Kept only where another dependency has turned on `arbitrary_precision`.
    let loose = read::<serde_json::Value>(long).await;
    assert!(
        loose == at("/x") || loose.as_deref() == Ok(long),
        "{loose:?}"
    );
}

#[tokio::test]
async fn map_keys_are_taken_as_they_are() {
    type Map<K> = BTreeMap<K, u8>;
    assert_eq!(
        read::<Map<String>>(r#"{"aB":"1","a_b":2}"#).await.unwrap(),
        r#"{"aB":1,"a_b":2}"#
    );
    assert_eq!(read::<Map<u8>>(r#"{"1":1}"#).await.unwrap(), r#"{"1":1}"#);
    assert_eq!(read::<Map<u8>>(r#"{"1":1,"01":2}"#).await, at("/x/01"));
}

#[tokio::test]
async fn every_enum_representation_is_converted_and_read() {
    #[derive(Serialize, Deserialize, JsonSchema)]
    enum External {
        Unit,
        Pair(u8, bool),
    }
    #[derive(Serialize, Deserialize, JsonSchema)]
    #[serde(tag = "t")]
    enum Internal {
        Count { n: u32 },
        Share { n: f64 },
    }
    #[derive(Serialize, Deserialize, JsonSchema)]
    #[serde(untagged)]
    enum Untagged {
        Count(u8),
        Many(Vec<u8>),
    }
    assert_eq!(read::<External>(r#""unit""#).await.unwrap(), r#""Unit""#);
    assert_eq!(
        read::<External>(r#"{"Pair":["1",true]}"#).await.unwrap(),
        r#"{"Pair":[1,true]}"#
    );
    assert_eq!(
        read::<Internal>(r#"{"n":5.0,"t":"count"}"#).await.unwrap(),
        r#"{"t":"Count","n":5}"#
    );
    assert_eq!(
        read::<Internal>(r#"{"t":"Share","n":2}"#).await.unwrap(),
        r#"{"t":"Share","n":2.0}"#
    );
    assert_eq!(
        read::<Option<Internal>>(r#"{"t":"Count","n":-1}"#).await,
        at("/x/n")
    );
    assert_eq!(read::<Untagged>(r#""[1]""#).await.unwrap(), "[1]");
}

#[tokio::test]
async fn an_alias_cannot_slip_past_a_bound() {
    #[derive(Serialize, Deserialize, JsonSchema)]
    struct Fee {
        #[serde(alias = "tip")]
        #[schemars(range(max = 5))]
        fee: Option<u8>,
    }
    assert_eq!(read::<Fee>(r#"{"tip":200}"#).await, at("/x/tip"));
}

#[tokio::test]
async fn what_a_type_refuses_is_named_along_with_what_the_schema_refuses() {
    #[derive(Serialize, Deserialize, JsonSchema)]
    struct Connect {
        address: SocketAddr,
        attempts: u8,
    }
    let registry = echo::<Connect>().build().unwrap();
    let error = registry
        .call("echo", r#"{"address":"here","attempts":300}"#)
        .await;
    assert_eq!(paths(&error.unwrap_err()), ["/attempts", "/address"]);
}

/// `rust_decimal`'s type, with the schema that schemars gives it.
#[derive(Serialize, Deserialize)]
#[serde(transparent)]
struct Money(rust_decimal::Decimal);

impl JsonSchema for Money {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Money".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({ "type": ["string", "number"], "pattern": r"^-?\d+(\.\d+)?([eE]\d+)?$" })
    }
}

#[tokio::test]
async fn a_decimal_type_gets_every_digit_wherever_it_stands() {
    #[derive(Serialize, Deserialize, JsonSchema)]
    struct Flat {
        #[serde(flatten)]
        inner: One<Money>,
        float: f64,
    }
    #[derive(Serialize, Deserialize, JsonSchema)]
    #[serde(untagged)]
    enum Either {
        Exact { x: Money, exact: bool },
        Float { x: f64, float: bool },
    }
    #[derive(Serialize, Deserialize, JsonSchema)]
    struct Declared(#[schemars(with = "f64")] rust_decimal::Decimal);

    const LONG: &str = "1234567890.123456789";
    let quoted = format!("\"{LONG}\"");
    assert_eq!(read::<Money>(LONG).await.unwrap(), quoted);
    assert_eq!(read::<Declared>(LONG).await.unwrap(), quoted);
    assert_eq!(
        read::<Vec<Option<Money>>>("[1.50, null, 25e-3, 7]")
            .await
            .unwrap(),
        r#"["1.50",null,"0.025","7"]"#
    );
    assert_eq!(
        read::<Flat>(&format!(r#"{{"x":{LONG},"float":0.5}}"#))
            .await
            .unwrap(),
        format!(r#"{{"x":{quoted},"float":0.5}}"#)
    );
    assert_eq!(
        read::<Either>(&format!(r#"{{"x":{LONG},"exact":true}}"#))
            .await
            .unwrap(),
        format!(r#"{{"x":{quoted},"exact":true}}"#)
    );
    let float = r#"{"x":0.5,"float":true}"#;
    assert_eq!(read::<Either>(float).await.unwrap(), float);
    assert_eq!(read::<serde_json::Value>("0.5").await.unwrap(), "0.5");
}

#[tokio::test]
async fn a_result_is_kept_whatever_its_format_says() {
    use serde_json::json;
    let text = |format| json!({ "type": "string", "format": format });
    let properties = json!({
        "url": text("uri"),
        "either": { "oneOf": [text("date"), text("email")] },
        "n": { "type": "integer" },
    });
    let mut definition = tool_runtime::Definition::new("echo", "Returns its arguments.")
        .with_input_schema(json!({ "type": "object" }));
    definition.output_schema = Some(json!({ "type": "object", "properties": properties }));
    let registry = tool_runtime_tests::registry_of([definition]);
    let odd = r#"{"url":"https://a.org/?q=a|b","either":"2030-01-31"}"#;
    assert_eq!(registry.call("echo", odd).await.unwrap().json(), odd);
    let error = registry.call("echo", r#"{"n":[]}"#).await.unwrap_err();
    assert_eq!(error.kind(), tool_runtime::ErrorKind::InvalidResult);
}
