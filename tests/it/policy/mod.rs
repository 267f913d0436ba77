//! Conditions, taint, budgets and cost:
//! what is allowed, held or denied.

mod budgets;
mod cost;
mod counters;
mod policy_conditions;
mod taint;
