//! Two numbers, with a space between them, through the calculator.

#![no_main]

use libfuzzer_sys::fuzz_target;
use tool_runtime_fuzz::{assert_json_line, block_on};
use tools::calculator::{Decimal, Operation, calculator};

fuzz_target!(|text: &str| {
    let Some((Ok(a), Ok(b))) = text
        .split_once(' ')
        .map(|(a, b)| (a.parse::<Decimal>(), b.parse::<Decimal>()))
    else {
        return;
    };
    assert_json_line(&a.to_string());
    // Written out, a number can pass the limit on length.
    if let Ok(again) = a.to_string().parse::<Decimal>() {
        assert_eq!(again, a);
    }
    for (operation, inverse) in [
        (Operation::Add, Operation::Subtract),
        (Operation::Divide, Operation::Multiply),
    ] {
        if let Ok(there) = block_on(calculator(operation, a.clone(), b.clone()))
            && let Ok(back) = block_on(calculator(inverse, there.result, b.clone()))
        {
            assert_eq!(back.result == a, there.exact);
        }
    }
});
