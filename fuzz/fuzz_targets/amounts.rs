//! Any text as an amount of tokens.

#![no_main]

use libfuzzer_sys::fuzz_target;
use tool_runtime_fuzz::block_on;
use tools::calculator::{Decimal, Operation, calculator};
use tools::chain::Amount;

fuzz_target!(|text: &str| {
    let Ok(amount) = text.parse::<Amount>() else {
        return;
    };
    // The calculator's numbers are read by other code, which makes them a second opinion.
    let number = |text: &str| text.parse::<Decimal>().unwrap();
    let meant = number(text.trim());
    assert!(meant > number("0"));
    assert_eq!(number(&amount.to_string()), meant);
    for decimals in [0, 6, 18, u8::MAX] {
        if let Ok(units) = amount.in_base_units(decimals) {
            let unit = number(&format!("1e-{decimals}"));
            let value = calculator(Operation::Multiply, number(&units.to_string()), unit);
            assert_eq!(block_on(value).unwrap().result, meant);
        }
    }
});
