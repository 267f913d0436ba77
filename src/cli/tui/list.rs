//! A list of records with one selected, and text about that one.

use serde_json::Value;

#[derive(Default)]
pub struct List {
    pub records: Vec<Value>,
    pub at: usize,
    /// With the identity of the record that it is about.
    detail: (Value, String),
    /// Lines scrolled past.
    pub scrolled: i32,
}

fn identity(record: &Value) -> &Value {
    record.get("id").unwrap_or(&record["reference"])
}

impl List {
    pub fn selected(&self) -> Option<&Value> {
        self.records.get(self.at)
    }

    /// The selection stays on its record, wherever that moves to.
    pub fn replace(&mut self, records: Vec<Value>) {
        let moved_to = self
            .selected()
            .and_then(|selected| records.iter().position(|record| identity(record) == identity(selected)));
        self.at = moved_to.unwrap_or(self.at.min(records.len().saturating_sub(1)));
        self.records = records;
    }

    pub fn step(&mut self, down: bool) {
        let next = if down { self.at + 1 } else { self.at.saturating_sub(1) };
        (self.at, self.scrolled) = (next.min(self.records.len().saturating_sub(1)), 0);
    }

    pub fn scroll(&mut self, lines: i32) {
        self.scrolled += lines;
    }

    pub fn set_detail(&mut self, of: &Value, text: String) {
        self.detail = (identity(of).clone(), text);
    }

    pub fn detail(&self) -> Option<&str> {
        self.selected()
            .filter(|selected| *identity(selected) == self.detail.0)
            .map(|_| self.detail.1.as_str())
    }
}
