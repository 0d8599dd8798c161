//! `audit`: who did what.

use std::io::{self, Write};

use clap::Args;

use super::Options;
use super::console::{CommandError, Console, printable};
use crate::Store;
use crate::audit::{self, Record};

#[derive(Args, Debug)]
pub struct Audit {
    /// Print each call as a JSON object, one to a line
    #[arg(long)]
    json: bool,
}

impl Audit {
    pub(super) async fn run(
        self,
        store: &Store,
        options: &Options,
        console: &Console,
    ) -> Result<(), CommandError> {
        if !store.is_durable() {
            let message =
                "the store is in memory, so it keeps no audit trail; name one with `--store URL`";
            return Err(CommandError::Usage(message.into()));
        }
        let caller = options.caller();
        let mut records = audit::records(store, caller.app_id(), options.user.as_deref()).await?;
        records.retain(|record| {
            options
                .session
                .as_ref()
                .is_none_or(|only| *only == record.session)
        });
        console.write(|out| {
            records.iter().try_for_each(|record| match self.json {
                true => {
                    serde_json::to_writer(&mut *out, record)?;
                    writeln!(out)
                }
                false => print(record, out),
            })
        })
    }
}

fn print(record: &Record, out: &mut dyn Write) -> io::Result<()> {
    let Record {
        time,
        user,
        kind,
        tool,
        arguments,
        outcome,
        ..
    } = record;
    let word = |variant: &dyn std::fmt::Debug| format!("{variant:?}").to_lowercase();
    let mut lines = vec![
        format!("{time}  {user}  {kind} {tool}  {}", word(outcome)),
        format!("  arguments: {arguments}"),
    ];
    for consent in &record.consents {
        let by = consent.by.iter().map(|by| format!(" by {by}"));
        let terms = consent.terms.iter().map(|terms| format!(": {terms}"));
        lines.push(format!(
            "  consent {}{}",
            word(&consent.answer),
            String::from_iter(by.chain(terms))
        ));
    }
    lines.extend(
        record
            .result
            .iter()
            .map(|result| format!("  result: {result}")),
    );
    lines.extend(record.error.iter().map(|error| format!("  error: {error}")));
    (lines.iter()).try_for_each(|line| writeln!(out, "{}", printable(line).replace('\n', " ")))
}
