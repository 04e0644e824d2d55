//! `wb doc`: office files, with no model and no settings.

use std::process::ExitCode;

use clap::Subcommand;
use workbench_core::{Result, documents};

use crate::output;

#[derive(Subcommand)]
pub enum DocCommand {
    /// Print an xlsx, xls, CSV, docx, pptx or PDF file as Markdown
    Read {
        /// The file
        file: String,
    },
    /// Run a SQL SELECT over CSV files and workbooks, or list their tables
    Query {
        /// A table is named after its file or its sheet
        #[arg(required = true)]
        files: Vec<String>,
        /// The query; without one, the tables are described
        #[arg(long, default_value = "", hide_default_value = true)]
        sql: String,
        /// How to read a column: text, number, decimal_comma, dmy, mdy or ymd
        #[arg(long, value_name = "COLUMN=TYPE", value_parser = pair)]
        types: Vec<(String, String)>,
        /// The row that names the columns, or 0 for none
        #[arg(long, value_name = "ROW")]
        header_row: Option<u32>,
    },
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    let (column, kind) = text.rsplit_once('=').ok_or("write it as date=dmy")?;
    Ok((column.to_owned(), kind.to_owned()))
}

pub fn doc(command: DocCommand) -> Result<ExitCode> {
    output::write(&match command {
        DocCommand::Read { file } => documents::read(&file)?,
        DocCommand::Query { files, sql, types, header_row } => {
            let types = (!types.is_empty()).then(|| types.into_iter().collect());
            documents::query(&files, &sql, types, header_row)?
        }
    });
    Ok(ExitCode::SUCCESS)
}
