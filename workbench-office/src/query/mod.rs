//! Read-only SQL over CSV files and workbooks.

mod column;
mod date;
mod number;
mod statement;
mod table;
mod totals;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::limits::Limit;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, params_from_iter};
use serde::Deserialize;

use self::date::Order;
use self::statement::Statement;
use self::table::Table;
use crate::error::contained;
use crate::package::Package;
use crate::sheet::structure::Structure;
use crate::sheet::value::Value;
use crate::sheet::{Book, same_name};
use crate::{Error, Kind, Result, markdown};

const MAX_ROWS: usize = 200;
const SAMPLE_ROWS: usize = 3;
const MAX_VALUE_BYTES: i32 = 1 << 20;
const MAX_TIME: Duration = Duration::from_secs(30);

/// A question, and how to read what the files leave open.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Query {
    /// One SQLite `SELECT`. If it is empty, the answer describes the tables.
    pub sql: String,
    /// How to read columns, by their names.
    pub types: BTreeMap<String, ReadAs>,
    /// The row that has the columns' names, or 0 for none, in every table. It is found if it is
    /// left out.
    pub header_row: Option<u32>,
}

/// How to read a column. Cells that do not fit become `NULL`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ReadAs {
    /// As it is written.
    Text,
    /// Numbers like 1,234.5.
    Number,
    /// Numbers like 1.234,5.
    DecimalComma,
    /// Dates with the day before the month.
    Dmy,
    /// Dates with the month before the day.
    Mdy,
    /// Dates like 24/01/31.
    Ymd,
}

impl ReadAs {
    fn order(self) -> Option<Order> {
        match self {
            Self::Dmy => Some(Order::Dmy),
            Self::Mdy => Some(Order::Mdy),
            Self::Ymd => Some(Order::Ymd),
            Self::Text | Self::Number | Self::DecimalComma => None,
        }
    }
}

/// Answers a query over files, each a name and its bytes, as a Markdown table with notes on what
/// was left out. A sheet is a table, and a file with one table also goes by its own name.
pub fn query(files: &[(&str, &[u8])], query: &Query) -> Result<String> {
    contained(|| {
        let tables = tables(files, query)?;
        let columns = || tables.iter().flat_map(|table| &table.columns);
        let is_known = |name: &&String| columns().any(|it| same_name(&it.name, name));
        if let Some(name) = query.types.keys().find(|name| !is_known(name)) {
            return Err(Error::invalid(format!("types: no column {name:?}.\n{}", schema(&tables))));
        }
        let failed = |error: rusqlite::Error| match error.sqlite_error_code() {
            Some(rusqlite::ErrorCode::OperationInterrupted) => {
                Error::invalid("the query ran for over 30 seconds. Check its joins.")
            }
            _ => Error::invalid(format!("{error}\n{}", schema(&tables))),
        };
        let statement = Statement::new(&query.sql);
        let mut database = database(&tables, &statement).map_err(failed)?;
        if query.sql.trim().is_empty() {
            return describe(&database, &tables).map_err(failed);
        }
        let used = columns_used(&mut database, &query.sql).map_err(failed)?;
        let mut notes = Vec::new();
        for table in tables.iter().filter(|table| used.iter().any(|it| it.0 == table.name)) {
            notes.extend(table.notes.iter().map(|note| format!("[{}: {note}]\n", table.name)));
            for column in &table.columns {
                if used.contains(&(table.name.clone(), column.name.clone())) {
                    let about = |what: &str| format!("{}.{}: {what}", table.name, column.name);
                    // Another table may have numbers under the same name.
                    let mut namesakes = columns().filter(|it| same_name(&it.name, &column.name));
                    let is_misused = statement.calculates_with(&column.name)
                        && !statement.defines(&column.name)
                        && namesakes.all(|it| it.kind != column::Kind::Number);
                    let misuse = is_misused.then(|| column.unfit_for_arithmetic()).flatten();
                    if let Some(problem) = column.doubt.as_ref().or(misuse.as_ref()) {
                        return Err(Error::invalid(about(problem)));
                    }
                    notes.extend(column.notes.iter().map(|it| format!("[{}]\n", about(it))));
                }
            }
        }
        Ok(answer(&database, &query.sql, MAX_ROWS).map_err(failed)? + &notes.concat())
    })
}

fn tables(files: &[(&str, &[u8])], query: &Query) -> Result<Vec<Table>> {
    let mut tables = Vec::<Table>::new();
    for (name, bytes) in files {
        let in_file = |error| match files.len() {
            1 => error,
            _ => Error::invalid(format!("{name}: {error}")),
        };
        let found = tables_in(name, bytes, query).map_err(in_file)?;
        let file = name.rsplit(['/', '\\']).next().unwrap_or(name);
        let stem = file.rsplit_once('.').map_or(file, |it| it.0);
        // A cover sheet or a page of remarks is no rival to the table.
        let is_wide = |table: &Table| table.columns.len() > 1 && table.rows > 0;
        let (count, wide) = (found.len(), found.iter().filter(|it| is_wide(it)).count());
        for mut table in found {
            let is_alone = count == 1 || wide == 1 && is_wide(&table);
            let is_free = |name: &String| {
                let mut taken = tables.iter().flat_map(|it| it.alias.iter().chain([&it.name]));
                !name.is_empty() && !taken.any(|it| same_name(it, name))
            };
            let sheet = std::mem::take(&mut table.name);
            let first = if is_alone { stem.to_owned() } else { sheet.clone() };
            let second = (!is_alone).then(|| format!("{stem}_{sheet}"));
            let numbered = (2..).map(|number| format!("{first}_{number}"));
            let mut names = [first.clone()].into_iter().chain(second).chain(numbered);
            table.name = names.find(is_free).unwrap_or_default();
            table.alias = Some(sheet).filter(|it| is_free(it) && !same_name(it, &table.name));
            tables.push(table);
        }
    }
    Ok(tables)
}

fn tables_in(name: &str, bytes: &[u8], query: &Query) -> Result<Vec<Table>> {
    let kind = Kind::of(name, bytes)?;
    let book = Book::load(kind, bytes)?;
    let mut structure = Structure::default();
    if kind == Kind::Xlsx {
        let package = Package::open(bytes)?;
        structure = Structure::of(&package)?.with_details(&package)?;
    }
    let sheets = book.sheets.iter().enumerate().filter(|(_, sheet)| !sheet.cells.is_empty());
    let tables = sheets.map(|(index, sheet)| {
        Table::of(sheet, structure.sheets.get(index).map_or(&[], |it| &it.merged), query)
    });
    let tables = tables.collect::<Result<Vec<_>>>()?;
    if tables.is_empty() { Err(Error::invalid("the file has no rows.")) } else { Ok(tables) }
}

fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

fn database(tables: &[Table], statement: &Statement) -> rusqlite::Result<Connection> {
    let mut database = Connection::open_in_memory()?;
    // A misspelt column in double quotes would otherwise be taken for text, and add up to 0.
    database.set_db_config(rusqlite::config::DbConfig::SQLITE_DBCONFIG_DQS_DML, false)?;
    database.execute_batch("BEGIN")?;
    for table in tables {
        let name = quoted(&table.name);
        let columns = table
            .columns
            .iter()
            .map(|it| format!("{} {}", quoted(&it.name), it.sql_type(statement)));
        let columns: Vec<_> = columns.collect();
        database.execute(&format!("CREATE TABLE {name} ({})", columns.join(",")), [])?;
        if let Some(alias) = &table.alias {
            database
                .execute(&format!("CREATE VIEW {} AS SELECT * FROM {name}", quoted(alias)), [])?;
        }
        let slots = vec!["?"; columns.len()].join(",");
        let mut insert = database.prepare(&format!("INSERT INTO {name} VALUES ({slots})"))?;
        for row in 0..table.rows {
            insert.execute(params_from_iter(table.columns.iter().map(|it| &it.values[row])))?;
        }
    }
    database.execute_batch("COMMIT; PRAGMA query_only = ON")?;
    database.set_limit(Limit::SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES)?;
    let start = Instant::now();
    database.progress_handler(1000, Some(move || start.elapsed() > MAX_TIME))?;
    Ok(database)
}

/// The tables and columns that a statement reads. It fails if it does anything else.
fn columns_used(
    database: &mut Connection,
    sql: &str,
) -> rusqlite::Result<BTreeSet<(String, String)>> {
    let (sender, used) = mpsc::channel();
    database.authorizer(Some(move |context: AuthContext| match context.action {
        AuthAction::Read { table_name, column_name } => {
            let _ = sender.send((table_name.to_owned(), column_name.to_owned()));
            Authorization::Allow
        }
        AuthAction::Select | AuthAction::Function { .. } | AuthAction::Recursive => {
            Authorization::Allow
        }
        _ => Authorization::Deny,
    }))?;
    match database.prepare(sql)?.readonly() {
        true => Ok(used.try_iter().collect()),
        false => Err(rusqlite::Error::InvalidQuery),
    }
}

fn answer(database: &Connection, sql: &str, most: usize) -> rusqlite::Result<String> {
    let mut statement = database.prepare(sql)?;
    let mut table = vec![statement.column_names().map(str::to_owned).collect()];
    let (width, mut rows, mut count) = (statement.column_count(), statement.query([])?, 0);
    while let Some(row) = rows.next()? {
        count += 1;
        if count <= most {
            let cells = (0..width).map(|index| row.get_ref(index).map(text));
            table.push(cells.collect::<rusqlite::Result<_>>()?);
        }
    }
    Ok(markdown::table(&table)
        + &match count {
            0 => "[No rows.]\n".to_owned(),
            _ if count > most => format!("[{most} of {count} rows. Aggregate, or use OFFSET.]\n"),
            _ => String::new(),
        })
}

fn text(value: ValueRef) -> String {
    match value {
        ValueRef::Null => "NULL".to_owned(),
        ValueRef::Integer(number) => number.to_string(),
        ValueRef::Real(number) => Value::Number(number).to_string(),
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => {
            String::from_utf8_lossy(bytes).into_owned()
        }
    }
}

fn signature(table: &Table) -> String {
    let columns =
        table.columns.iter().map(|it| format!("{} {}", quoted(&it.name), it.kind.label()));
    let columns: Vec<_> = columns.collect();
    format!("{} ({} rows): {}\n", quoted(&table.name), table.rows, columns.join(", "))
}

fn schema(tables: &[Table]) -> String {
    "Only SELECT is allowed, from:\n".to_owned() + &tables.iter().map(signature).collect::<String>()
}

fn describe(database: &Connection, tables: &[Table]) -> rusqlite::Result<String> {
    let mut text = String::new();
    for table in tables {
        let sample = format!("SELECT * FROM {} LIMIT {SAMPLE_ROWS}", quoted(&table.name));
        text += &format!("{}\n{}", signature(table), answer(database, &sample, SAMPLE_ROWS)?);
        text.extend(table.notes.iter().map(|note| format!("[{note}]\n")));
        for column in &table.columns {
            let notes = column.doubt.iter().chain(&column.notes);
            text.extend(notes.map(|note| format!("[{}: {note}]\n", column.name)));
        }
        text.push('\n');
    }
    Ok(text)
}
