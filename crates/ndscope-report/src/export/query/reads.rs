//! Makes sure that a statement only reads, and finds out what.

use super::{Error, mistake};
use crate::export::tables::{Selection, TABLES, Table};
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::limits::Limit;
use rusqlite::{Connection, ErrorCode};
use std::collections::HashSet;
use std::sync::mpsc;

const ONLY_READS: &str = "a query can only read\n\
    `ndscope export TRACE --to sqlite -o FILE` writes a database that you can change";

/// Compiles `sql` against the empty tables.
pub fn check(database: &mut Connection, sql: &str) -> Result<Vec<Selection>, Error> {
    database.set_limit(Limit::SQLITE_LIMIT_ATTACHED, 0)?;
    let (sender, reads) = mpsc::channel();
    database.authorizer(Some(move |context: AuthContext<'_>| match context.action {
        AuthAction::Read { table_name, column_name } => {
            _ = sender.send((table_name.to_ascii_lowercase(), column_name.to_owned()));
            Authorization::Allow
        }
        AuthAction::Pragma { pragma_name, .. }
            if pragma_name.eq_ignore_ascii_case("table_info") =>
        {
            Authorization::Allow
        }
        // SQLite counts these as reading, and runs some pragmas while it compiles them.
        AuthAction::Pragma { .. }
        | AuthAction::Attach { .. }
        | AuthAction::Detach { .. }
        | AuthAction::Transaction { .. }
        | AuthAction::Savepoint { .. } => Authorization::Deny,
        _ => Authorization::Allow,
    }))?;
    problem(database, sql).map_or(Ok(()), |message| Err(Error::Mistake(message)))?;
    database.authorizer(None::<fn(AuthContext<'_>) -> Authorization>)?;
    Ok(selections(sql, &reads.try_iter().collect()))
}

fn problem(database: &Connection, sql: &str) -> Option<String> {
    let message = match database.prepare(sql) {
        _ if sql.contains('\0') => "the SQL holds a NUL character",
        Ok(statement) if !statement.readonly() || statement.column_count() == 0 => ONLY_READS,
        Ok(statement) if statement.parameter_count() != 0 => {
            "the SQL has a parameter (?, :, @ or $); write its value instead"
        }
        Ok(_) => return None,
        Err(rusqlite::Error::Empty) => {
            "the SQL asks for nothing\ntry: select name, count(*) from kernels group by name"
        }
        Err(rusqlite::Error::MultipleStatement) => "give one statement at a time",
        Err(error) => match error.sqlite_error_code() {
            Some(ErrorCode::AuthorizationForStatementDenied) => ONLY_READS,
            _ => return Some(mistake::explain(sql, &error)),
        },
    };
    Some(message.into())
}

/// The authorizer hears nothing of the columns that `using` and `natural` compare, nor of a table
/// that has no other use. For such a statement, its words tell.
fn selections(sql: &str, reads: &HashSet<(String, String)>) -> Vec<Selection> {
    let words = words(sql);
    let is_natural = words.contains("natural");
    let joins_by_name = is_natural || words.contains("using");
    let select = |table: &'static Table| {
        let is_joined = joins_by_name && words.contains(table.name);
        let is_read = |column: &str| {
            reads.contains(&(table.name.into(), column.into()))
                || is_joined && (is_natural || words.contains(column))
        };
        let is_used = is_joined || reads.iter().any(|(name, _)| name == table.name);
        is_used.then(|| Selection::of(table, is_read))
    };
    TABLES.into_iter().filter_map(select).collect()
}

pub fn words(sql: &str) -> HashSet<String> {
    let words = sql.split(|it: char| !it.is_ascii_alphanumeric() && it != '_');
    words.map(str::to_ascii_lowercase).collect()
}

#[cfg(test)]
mod tests {
    use crate::export::query::Query;

    fn loaded(sql: &str) -> Vec<String> {
        let selections = Query::new(sql).unwrap().selections.into_iter();
        let names = selections.flat_map(|it| it.columns().map(move |column| (it.table, column)));
        names.map(|(table, column)| format!("{}.{}", table.name, column.name)).collect()
    }

    #[test]
    fn only_what_a_statement_reads_is_loaded() {
        assert!(loaded("select 'calls'").is_empty());
        assert_eq!(loaded("select count(*) from CALLS"), ["calls.process"]);
        assert_eq!(
            loaded("select NAME from kernels order by duration_ns"),
            ["kernels.process", "kernels.name", "kernels.duration_ns"]
        );
    }

    #[test]
    fn columns_that_only_a_join_compares_are_loaded() {
        assert_eq!(
            loaded("select count(*) from calls join threads using (thread)"),
            ["calls.process", "calls.thread", "threads.process", "threads.thread"]
        );
        assert!(loaded("select 1 from calls natural join sites").contains(&"sites.site".into()));
    }
}
