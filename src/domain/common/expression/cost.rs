//! Bounds the work of a CEL expression, which nested loops could otherwise make endless.
//!
//! Every value that is read is charged by its size, and every loop by its length times its body.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use cel::common::ast::{CallExpr, EntryExpr, Expr, LiteralValue, operators};
use cel::common::types::{CelBytes, CelInt, CelList, CelMap, CelString, Kind};
use cel::common::value::{CowVal, Val};
use cel::{Context, ExecutionError, FunctionContext, IdedExpr};

use super::numbers::reroute;
use crate::domain::common::limits;

/// No expression can name these.
const SPEND: &str = "@spend";
const UNLESS_SPENT: &str = "@unless_spent";
const BYTES_PER_STEP: usize = 32;
/// A pattern is compiled each time that it is matched.
const STEPS_PER_MATCH: usize = 500;
const STEPS_PER_LONG_NUMBER: usize = 4;

type RawFunction = Box<
    dyn for<'a, 'b> Fn(&mut FunctionContext<'a, 'b>) -> Result<CowVal<'a, 'b>, ExecutionError> + Send + Sync,
>;

#[derive(Clone, Default)]
pub struct Meter(Arc<AtomicUsize>);

impl Meter {
    pub fn attach(context: &mut Context) -> Self {
        let meter = Self::default();
        let (first, second) = (meter.clone(), meter.clone());
        // Evaluated before the value, so that a loop which swallows errors reads no more large ones.
        let unless_spent = move |per_item: i64| {
            first.check().map(|()| per_item).map_err(|cause| ExecutionError::function_error(SPEND, cause))
        };
        // It takes the evaluator's own values, since each conversion would copy a whole list.
        let spend: RawFunction = Box::new(move |call| {
            let refusal = |cause: String| ExecutionError::function_error(SPEND, cause);
            let value = call.args.pop().ok_or_else(|| refusal("it has no value".into()))?;
            let per_item = call
                .args
                .first()
                .and_then(|steps| steps.downcast_ref::<CelInt>())
                .map_or(0, |steps| *steps.inner());
            second.0.fetch_add(size(&*value) + length(&*value) * per_item as usize, Ordering::Relaxed);
            second.check().map(|()| value).map_err(refusal)
        });
        context
            .add_function(UNLESS_SPENT, unless_spent)
            .and(context.add_function(SPEND, spend))
            .expect("CEL has no such functions");
        meter
    }

    /// Asked after an evaluation too, since `||` can swallow an error.
    pub fn check(&self) -> Result<(), String> {
        match self.0.load(Ordering::Relaxed) > limits::EXPRESSION_STEPS {
            true => Err(format!("it takes more than {} steps", limits::EXPRESSION_STEPS)),
            false => Ok(()),
        }
    }
}

fn length(value: &dyn Val) -> usize {
    let items = value.downcast_ref::<CelList>().map(|list| list.inner().len());
    items.or_else(|| value.downcast_ref::<CelMap>().map(|map| map.inner().len())).unwrap_or(0)
}

fn size(value: &dyn Val) -> usize {
    let within = match value.get_type().kind() {
        Kind::List => {
            value.downcast_ref::<CelList>().map(|list| list.inner().iter().map(|item| size(&**item)).sum())
        }
        Kind::Map => {
            value.downcast_ref::<CelMap>().map(|map| map.inner().values().map(|item| size(&**item)).sum())
        }
        Kind::String => value.downcast_ref::<CelString>().map(|text| text.inner().len() / BYTES_PER_STEP),
        Kind::Bytes => value.downcast_ref::<CelBytes>().map(|bytes| bytes.inner().len() / BYTES_PER_STEP),
        Kind::Opaque => Some(STEPS_PER_LONG_NUMBER),
        _ => None,
    };
    1 + within.unwrap_or(0)
}

fn charge(tree: &mut IdedExpr, per_item: usize) {
    let (id, value) = (tree.id, std::mem::take(&mut tree.expr));
    let call = |name: &str, args: Vec<Expr>| {
        Expr::Call(CallExpr {
            func_name: name.into(),
            target: None,
            args: args.into_iter().map(|expr| IdedExpr { id, expr }).collect(),
        })
    };
    let per_item = Expr::Literal(LiteralValue::Int((per_item as i64).into()));
    tree.expr = call(SPEND, vec![call(UNLESS_SPENT, vec![per_item]), value]);
}

/// Puts the charges and our own operators in, and gives the steps of one pass. `variables` are the names that hold data.
pub fn instrument(tree: &mut IdedExpr, variables: &[String]) -> usize {
    let (steps, is_read) = visit(tree, variables);
    if is_read {
        charge(tree, 0);
    }
    steps
}

/// Also says whether the tree reads a variable or a part of one, and has yet to be charged for it.
fn visit(tree: &mut IdedExpr, variables: &[String]) -> (usize, bool) {
    let each = |tree: &mut IdedExpr| instrument(tree, variables);
    let (steps, is_read) = match &mut tree.expr {
        Expr::Ident(name) => (0, variables.contains(name)),
        Expr::Select(select) => {
            let (steps, is_read) = visit(&mut select.operand, variables);
            (steps, is_read && !select.test)
        }
        Expr::Call(call) if call.func_name == operators::INDEX && !call.args.is_empty() => {
            let (steps, is_read) = visit(&mut call.args[0], variables);
            (steps + call.args[1..].iter_mut().map(each).sum::<usize>(), is_read)
        }
        Expr::Call(call) => {
            let own = if call.func_name == "matches" { STEPS_PER_MATCH } else { 0 };
            let steps = call.target.as_deref_mut().into_iter().chain(&mut call.args).map(each).sum::<usize>();
            reroute(call);
            (own + steps, false)
        }
        Expr::List(list) => (list.elements.iter_mut().map(each).sum(), false),
        Expr::Map(map) => {
            let entries = map.entries.iter_mut().map(|entry| match &mut entry.expr {
                EntryExpr::MapEntry(entry) => each(&mut entry.key) + each(&mut entry.value),
                EntryExpr::StructField(_) => 0,
            });
            (entries.sum(), false)
        }
        Expr::Comprehension(looped) => {
            let inner: Vec<_> =
                variables.iter().chain([&looped.iter_var]).chain(&looped.iter_var2).cloned().collect();
            let (steps, _) = visit(&mut looped.iter_range, variables);
            charge(&mut looped.iter_range, instrument(&mut looped.loop_step, &inner));
            (steps, false)
        }
        Expr::Literal(LiteralValue::String(text)) => (text.len() / BYTES_PER_STEP, false),
        _ => (0, false),
    };
    (steps + 1, is_read)
}
