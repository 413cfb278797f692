use crate::{
    data::{
        Database, Explained,
        driver::Row,
        present::{Labels, Presentation},
        resource::{Fragment, Presenting, RowPolicy, Viewer},
        sql::{self, Layout, Statement, Writer},
        value::Cell,
    },
    tool::{Call, Error},
};

/// The database, for the time of one call.
pub(in crate::data) struct Session<'a> {
    pub(super) database: &'a Database,
    pub viewer: Viewer<'a>,
    pub call: &'a Call,
    /// What the row rules that are functions have given, so that each runs once.
    rules: Vec<(usize, Fragment)>,
    /// Where each statement and its plan are noted, if that is wanted.
    pub explained: Option<Vec<Explained>>,
}

impl<'a> Session<'a> {
    pub(super) fn new(database: &'a Database, viewer: Viewer<'a>, call: &'a Call) -> Self {
        Self { database, viewer, call, rules: Vec::new(), explained: None }
    }

    /// Writes a statement and runs it. `write` also gives the layout of its rows.
    pub(super) async fn run<'p, T>(
        &mut self,
        write: impl Fn(&mut Writer<'p>) -> Result<(String, T), Error>,
    ) -> Result<(Vec<Row>, T), Error>
    where
        'a: 'p,
    {
        let database = self.database;
        let (statement, layout) = loop {
            let mut writer = Writer::new(self.viewer, &*database.dialect, self.rules.clone());
            let (sql, layout) = write(&mut writer)?;
            let Some(unresolved) = writer.unresolved else { break (writer.finish(&sql)?, layout) };
            let resource = &database.model.resources[unresolved];
            if let RowPolicy::Function(function) = &resource.rows {
                let rule = function(self.call.caller.clone()).await?;
                let fragment =
                    Fragment::parse(rule.sql, database.dialect.lexicon(), &database.model.attributes, &rule.values);
                self.rules.push((
                    resource.index,
                    fragment.map_err(|mistake| {
                        Error::internal(format!("the row rule of `{}`: {mistake}", resource.name))
                    })?,
                ));
            }
        };
        if let Some(explained) = &mut self.explained {
            let plan =
                Statement { sql: format!("{} {}", database.dialect.explain(), statement.sql), ..statement.clone() };
            let line = |row: &Row| row.iter().filter_map(Cell::as_str).collect::<Vec<_>>().join("  ");
            let plan = database.pool.run(&plan).await?.iter().map(line).collect();
            explained.push(Explained {
                sql: statement.sql.clone(),
                values: statement.values.iter().map(Cell::text).collect(),
                plan,
            });
        }
        Ok((database.pool.run(&statement).await?, layout))
    }

    /// Reads a page of a statement whose rows hold the total. An empty page has no row to hold it, so the first row is
    /// read for that, and the page again if rows have come meanwhile.
    pub(super) async fn page<'p, R>(
        &mut self,
        (limit, skip): (u64, u64),
        write: impl Fn(&mut Writer<'p>, u64, u64) -> Result<(String, sql::ListLayout<R>), Error>,
    ) -> Result<(Vec<Row>, sql::ListLayout<R>, Option<u64>), Error>
    where
        'a: 'p,
    {
        loop {
            let (rows, layout) = self.run(|writer| write(writer, limit, skip)).await?;
            let total_in = |rows: &[Row]| layout.total.map(|at| rows.first().map_or(0, |row| row[at].count()));
            let mut total = total_in(&rows);
            if rows.is_empty() && skip > 0 && total.is_some() {
                total = total_in(&self.run(|writer| write(writer, 1, 0)).await?.0);
                let is_exact = self.viewer.model.limits.count.get().is_none_or(|most| total <= Some(most.into()));
                if total > Some(skip) && is_exact {
                    continue;
                }
            }
            return Ok((rows, layout, total));
        }
    }

    /// What it takes to present these rows.
    pub(super) async fn presentation<'p>(
        &mut self,
        layout: &'p Layout<'p>,
        presenters: &'p [&'p Presenting],
        rows: &[Row],
    ) -> Result<Presentation<'p>, Error>
    where
        'a: 'p,
    {
        let wanted = Labels::wanted(self.viewer, layout, rows);
        let mut labels = Labels::default();
        if !wanted.is_empty() {
            let (found, layouts) = self.run(|writer| sql::labels(writer, &wanted)).await?;
            labels = found.first().map(|row| Labels::new(&layouts, row)).unwrap_or_default();
        }
        Ok(Presentation { viewer: self.viewer, call: self.call, layout, presenters, labels })
    }
}
