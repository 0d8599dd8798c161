//! How the core grows: with the number of tools, and with the size and depth of what they read.

use std::time::Instant;

use anyhow::Result;
use benches::{duration, heading, our_tools, row, time};
use serde_json::{Value, json};
use tokio::runtime::Runtime;
use tool_runtime::{Definition, Reading, Registry, Schema, Tool, ToolError};

fn main() -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    registries(&runtime)?;
    arguments(&runtime)?;
    unions()?;
    results(&runtime)
}

fn registries(runtime: &Runtime) -> Result<()> {
    let sizes = [10, 1000, 10_000];
    let tool = |n| {
        let definition = Definition::new(format!("forecast_{n}"), "Forecasts the weather.")
            .with_input::<workloads::Order>();
        Tool::from_fn(definition, |_: serde::de::IgnoredAny| async {
            Ok::<_, ToolError>(())
        })
    };
    let mut built = Vec::new();
    for size in sizes {
        let started = Instant::now();
        let registry = Registry::builder()
            .register_many((0..size).map(tool))
            .build()?;
        built.push((registry, started.elapsed().as_nanos() as f64));
    }
    let [_, order, _] = workloads::all();
    heading("Tools", sizes);
    row(
        "start-up",
        built.iter().map(|(_, start_up)| duration(*start_up)),
    );
    for (title, name, exists) in [
        ("a call", "forecast_7", true),
        ("a misspelled name", "forcast_7", false),
    ] {
        let call = |registry: &Registry| {
            assert_eq!(
                runtime
                    .block_on(registry.call(name, &order.arguments))
                    .is_ok(),
                exists
            );
        };
        row(
            title,
            built
                .iter()
                .map(|(registry, _)| duration(time(|| call(registry)))),
        );
    }
    Ok(())
}

fn arguments(runtime: &Runtime) -> Result<()> {
    let sizes = [10, 1000, 10_000];
    let registry = our_tools::builder().build()?;
    let clean = r#"{"id":1,"name":"bracket","quantity":5,"price":2.5,"taxable":true}"#;
    let quoted = r#"{"ID":"1","name":7,"quantity":"5","price":"2.5","taxable":"true"}"#;
    let wrong = r#"{"id":1,"name":"bracket","quantity":0,"price":2.5,"taxable":true}"#;
    heading("Objects in the arguments", sizes);
    for (title, most, last, passes) in [
        ("clean", clean, clean, true),
        ("every field converted", quoted, quoted, true),
        ("the last refused", clean, wrong, false),
        ("all refused", wrong, wrong, false),
    ] {
        let measure = |size: usize| {
            let text = format!(
                r#"{{"lines":[{}{last}]}}"#,
                format!("{most},").repeat(size - 1)
            );
            duration(time(|| {
                assert_eq!(
                    runtime
                        .block_on(registry.call("total_invoice", &text))
                        .is_ok(),
                    passes
                )
            }))
        };
        row(title, sizes.map(measure));
    }
    Ok(())
}

fn unions() -> Result<()> {
    let sizes = [4, 16, 60];
    let branch = |key| json!({ "type": "object", "properties": { "next": { "$ref": "#" } }, "required": [key] });
    let schema =
        Schema::new(&json!({ "anyOf": [branch("a"), branch("b"), { "type": "integer" }] }))?;
    heading("Levels of a recursive union", sizes);
    for (title, end, passes) in [
        ("clean", "1", true),
        ("converted", "\"1\"", true),
        ("refused", "true", false),
    ] {
        let measure = |depth: usize| {
            let text = format!(
                "{}{end}{}",
                r#"{"next":"#.repeat(depth),
                r#","b":0}"#.repeat(depth)
            );
            duration(time(|| {
                assert_eq!(schema.check(&text, Reading::Tolerant).is_ok(), passes)
            }))
        };
        row(title, sizes.map(measure));
    }
    Ok(())
}

fn results(runtime: &Runtime) -> Result<()> {
    let sizes = [10, 1000, 100_000];
    let bounded = json!({ "items": { "properties": { "id": { "minimum": 0 } } } });
    heading("Objects in the result", sizes);
    for (title, schema) in [("without bounds", None), ("held to bounds", Some(bounded))] {
        let mut cells = Vec::new();
        for size in sizes {
            let rows: &[Value] = (0..size)
                .map(|id| json!({ "id": id, "name": "bracket", "note": null }))
                .collect::<Vec<_>>()
                .leak();
            let mut definition = Definition::new("rows", "Lists rows.");
            definition.output_schema.clone_from(&schema);
            let tool = Tool::from_fn(definition, move |_: Value| async move {
                Ok::<_, ToolError>(rows)
            });
            let registry = Registry::builder().register(tool).build()?;
            cells.push(duration(time(|| {
                runtime.block_on(registry.call("rows", "{}")).unwrap()
            })));
        }
        row(title, cells);
    }
    Ok(())
}
