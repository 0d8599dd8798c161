//! `example(input = {..}, output = .., explanation = "..")`.

use proc_macro2::TokenStream;

use super::Parameter;
use super::options::ExampleOptions;
use crate::faults::{Faults, suggestion};
use crate::syntax::{Json, JsonKind, Keyed, List, OptionList};

const INPUT: &str = r#"{"name": "value"}"#;

pub struct Example {
    pub input: Json,
    pub output: Option<Json>,
    pub explanation: Option<TokenStream>,
}

impl Example {
    /// The example, unless it has a mistake. `complete` says that `parameters` lacks none.
    pub fn read(
        list: &Keyed<List>,
        parameters: &[Parameter],
        complete: bool,
        faults: &mut Faults,
    ) -> Option<Self> {
        let before = faults.count();
        let (options, _) = ExampleOptions::read(list.value.0.clone(), faults);
        let input = faults.check(options.input.0, syn::parse2::<Json>);
        let output = faults.check(options.output.0, syn::parse2::<Json>);
        let explanation = faults.check(options.explanation, |text| text.non_empty("explanation"));
        match &input {
            Some(input) => check_input(input, parameters, complete, faults),
            None if faults.count() > before => {}
            None => faults.at(
                list.key,
                format!("an example shows a call; add `input = {INPUT}`"),
            ),
        }
        (faults.count() == before).then_some(Self {
            input: input?,
            output,
            explanation,
        })
    }

    /// What the example sends for one argument.
    pub fn value_of(&self, name: &str) -> Option<&Json> {
        let JsonKind::Object(members) = &self.input.kind else {
            return None;
        };
        members
            .iter()
            .find(|(key, _)| key.value() == name)
            .map(|(_, value)| value)
    }
}

fn check_input(input: &Json, parameters: &[Parameter], complete: bool, faults: &mut Faults) {
    let JsonKind::Object(members) = &input.kind else {
        return faults.at(
            input.span,
            format!(
                "an example's input is an object of arguments, without quotes around it: `{INPUT}`"
            ),
        );
    };
    let arguments: Vec<_> = parameters.iter().filter_map(Parameter::argument).collect();
    let all_known = complete && arguments.iter().all(|argument| !argument.flatten);
    for (key, value) in members {
        let name = key.value();
        match arguments
            .iter()
            .find(|argument| !argument.flatten && argument.name == name)
        {
            Some(argument) => _ = argument.admits(value, "example", faults),
            None if all_known => {
                let names: Vec<_> = arguments
                    .iter()
                    .map(|argument| argument.name.as_str())
                    .collect();
                faults.on(
                    key,
                    format!(
                        "the tool has no parameter `{name}`; {}",
                        suggestion(&name, &names)
                    ),
                );
            }
            None => {}
        }
    }
}
