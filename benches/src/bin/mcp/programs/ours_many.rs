//! `cli::main` with 200 annotated tools.

seq_macro::seq!(N in 0..200 {
    /// Finds the records that match a query.
    #[tool_runtime::tool]
    async fn find_records_~N(
        /// What to look for.
        query: String,
        /// The most records to return.
        #[arg(min = 1, max = 100)] limit: u32,
        /// Whether the whole query must match.
        exact: Option<bool>,
    ) -> String {
        format!("{query} {limit} {exact:?}")
    }
});

fn main() -> std::process::ExitCode {
    tool_runtime::cli::main(tool_runtime::discover!(self))
}
