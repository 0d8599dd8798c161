//! The three calls that every contender is timed on: their types, bodies and arguments.

pub mod listed;
pub mod worker;

use std::sync::LazyLock;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// One tool and the arguments that it is called with.
pub struct Workload {
    pub size: &'static str,
    pub tool: &'static str,
    pub arguments: String,
}

pub fn all() -> [Workload; 3] {
    let order = r#"{"customer":{"name":"Northwind Traders Limited","email":"orders@northwind.example","address":{"street":"1200 Harbour Boulevard, Unit 14","city":"Portsmouth","postcode":"PO1 3AX"}},"priority":"express","reference":"ORD-20481","quantities":[12,4,250,1,18,36,7,900,64,3],"discount":0.125,"note":"Leave the pallets at the loading dock on the north side, before noon."}"#;
    let line = |n: u32| {
        let (quantity, price, taxable) =
            (n % 97 + 1, f64::from(n % 499) + 0.25, n.is_multiple_of(3));
        format!(
            r#"{{"id":{n},"name":"Stainless steel bracket, type {n:04}","quantity":{quantity},"price":{price},"taxable":{taxable}}}"#
        )
    };
    let lines: Vec<_> = (0..1000).map(line).collect();
    [
        ("small", "add", r#"{"a":1,"b":2}"#.to_owned()),
        ("medium", "place_order", order.to_owned()),
        (
            "large",
            "total_invoice",
            format!(r#"{{"lines":[{}]}}"#, lines.join(",")),
        ),
    ]
    .map(|(size, tool, arguments)| Workload {
        size,
        tool,
        arguments,
    })
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Add {
    pub a: i64,
    pub b: i64,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Order {
    pub customer: Customer,
    pub priority: Priority,
    #[schemars(regex(pattern = "^ORD-[0-9]+$"))]
    pub reference: String,
    #[schemars(length(min = 1, max = 100))]
    pub quantities: Vec<u32>,
    #[schemars(range(min = 0, max = 1))]
    pub discount: Option<f64>,
    #[schemars(length(max = 500))]
    pub note: Option<String>,
    pub gift: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Customer {
    #[schemars(length(min = 1, max = 100))]
    pub name: String,
    pub email: String,
    pub address: Address,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Address {
    pub street: String,
    pub city: String,
    pub postcode: String,
}

#[derive(Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "snake_case")]
pub enum Priority {
    Economy,
    Standard,
    Express,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Invoice {
    #[schemars(length(max = 10_000))]
    pub lines: Vec<Line>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Line {
    pub id: u32,
    #[schemars(length(min = 1, max = 100))]
    pub name: String,
    #[schemars(range(min = 1, max = 1000))]
    pub quantity: u32,
    #[schemars(range(min = 0))]
    pub price: f64,
    pub taxable: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Total {
    pub total: i64,
}

impl Add {
    pub fn run(self) -> Total {
        Total {
            total: self.a + self.b,
        }
    }
}

impl Order {
    pub fn run(self) -> Total {
        let order = std::hint::black_box(self);
        Total {
            total: order.quantities.iter().copied().map(i64::from).sum(),
        }
    }
}

impl Invoice {
    pub fn run(self) -> Total {
        let invoice = std::hint::black_box(self);
        Total {
            total: invoice
                .lines
                .iter()
                .map(|line| i64::from(line.quantity))
                .sum(),
        }
    }
}

/// 100 KB of prose, with line breaks and quotes for JSON to escape.
pub fn text() -> String {
    static TEXT: LazyLock<String> = LazyLock::new(|| {
        let line = "The \"north\" dock takes pallets before noon, and the south dock takes crates at all hours.\n";
        line.repeat(100_000 / line.len()) + "The end."
    });
    TEXT.clone()
}
