//! Rewrites an expression's tree for evaluation, with strict operators and compiled patterns.

use std::sync::Arc;

use cel::common::ast::{CallExpr, EntryExpr, Expr, LiteralValue, operators};
use cel::{Context, IdedExpr, ResolveResult};

use super::operators::{COMPARISONS, CONTAINER, CompiledPattern, MATCHES};
use super::re2::Regex;
use super::reads;
use crate::InputError;
use crate::base::visible::Quoted;

#[derive(Debug)]
pub(super) struct Program {
    tree: IdedExpr,
    /// Each constant pattern, under the name of the variable that replaced it in the tree.
    patterns: Vec<(String, CompiledPattern)>,
}

impl Program {
    /// `tree` must be of bounded depth. A constant pattern that RE2 would refuse is an error.
    pub(super) fn new(mut tree: IdedExpr) -> Result<Self, InputError> {
        let mut patterns = Vec::new();
        rewrite(&mut tree, "", &mut patterns)?;
        Ok(Self { tree, patterns })
    }

    pub(super) fn run(&self, context: &Context<'_, '_>) -> ResolveResult {
        let mut context = context.new_inner_scope();
        for (name, pattern) in &self.patterns {
            context.add_variable_as_val(name, Box::new(pattern.clone()));
        }
        context.resolve(&self.tree)
    }
}

/// Rewrites `node` and its descendants. `looped_over` names the arguments that the enclosing loop
/// reads, for the error messages of a node that reads none itself.
fn rewrite(
    node: &mut IdedExpr,
    looped_over: &str,
    patterns: &mut Vec<(String, CompiledPattern)>,
) -> Result<(), InputError> {
    let names = match &node.expr {
        Expr::Comprehension(each) => names_in(&each.iter_range),
        Expr::Call(call) if is_replaced(call) => names_in(node),
        Expr::Select(select) if select.test => names_in(&select.operand),
        _ => String::new(),
    };
    let names = if names.is_empty() { looped_over } else { &names };
    let inner_loop = if matches!(node.expr, Expr::Comprehension(_)) { names } else { looped_over };
    for child in children_mut(node) {
        rewrite(child, inner_loop, patterns)?;
    }

    match &mut node.expr {
        Expr::Select(select) if select.test => {
            require_container(&mut select.operand, text(&select.field), names)
        }
        Expr::Call(call) if is_replaced(call) => {
            if let Some((_, strict, _)) =
                COMPARISONS.iter().find(|(own, ..)| *own == call.func_name)
            {
                call.func_name = (*strict).to_owned();
                call.args.push(text(names));
            } else if call.func_name.trim_start_matches('.') == MATCHES {
                rewrite_matches(call, names, patterns)?;
            } else if let [operand, member] = call.args.as_mut_slice() {
                // Only a constant is copied: copies of nested lookups would double at each level.
                let is_constant = matches!(member.expr, Expr::Literal(_));
                require_container(
                    operand,
                    if is_constant { member.clone() } else { text("") },
                    names,
                );
            }
        }
        _ => {}
    }
    Ok(())
}

fn is_replaced(call: &CallExpr) -> bool {
    let name = call.func_name.trim_start_matches('.');
    COMPARISONS.iter().any(|(own, ..)| *own == name)
        || [MATCHES, operators::OPT_SELECT, operators::OPT_INDEX].contains(&name)
}

fn rewrite_matches(
    call: &mut CallExpr,
    names: &str,
    patterns: &mut Vec<(String, CompiledPattern)>,
) -> Result<(), InputError> {
    call.args.splice(..0, call.target.take().map(|target| *target));
    let [_, pattern] = call.args.as_mut_slice() else {
        return Err(InputError::new("`matches` takes a text and a pattern"));
    };
    if let Expr::Literal(LiteralValue::String(source)) = &pattern.expr {
        let regex = Regex::new(source.inner()).map_err(|error| {
            error.within(format_args!("the pattern {}", Quoted(source.inner())))
        })?;
        let name = format!("@pattern{}", patterns.len());
        pattern.expr = Expr::Ident(name.clone());
        patterns.push((name, CompiledPattern(Arc::new(regex))));
    }
    call.args.push(text(names));
    Ok(())
}

fn require_container(operand: &mut IdedExpr, member: IdedExpr, names: &str) {
    let args = vec![std::mem::take(operand), member, text(names)];
    operand.expr = Expr::Call(CallExpr { func_name: CONTAINER.to_owned(), target: None, args });
}

fn text(text: &str) -> IdedExpr {
    IdedExpr { id: 0, expr: Expr::Literal(LiteralValue::String(text.to_owned().into())) }
}

fn names_in(node: &IdedExpr) -> String {
    reads::describe(&reads::find(node).unwrap_or_default())
}

fn children_mut(node: &mut IdedExpr) -> Vec<&mut IdedExpr> {
    let entries = match &mut node.expr {
        Expr::Unspecified | Expr::Ident(_) | Expr::Literal(_) => return Vec::new(),
        Expr::Select(select) => return vec![&mut select.operand],
        Expr::Call(call) => {
            return call.target.as_deref_mut().into_iter().chain(&mut call.args).collect();
        }
        Expr::List(list) => return list.elements.iter_mut().collect(),
        Expr::Comprehension(each) => {
            let each = &mut **each;
            return vec![
                &mut each.iter_range,
                &mut each.accu_init,
                &mut each.loop_cond,
                &mut each.loop_step,
                &mut each.result,
            ];
        }
        Expr::Map(map) => &mut map.entries,
        Expr::Struct(fields) => &mut fields.entries,
    };
    let of_entries = entries.iter_mut().flat_map(|entry| match &mut entry.expr {
        EntryExpr::MapEntry(entry) => vec![&mut entry.key, &mut entry.value],
        EntryExpr::StructField(field) => vec![&mut field.value],
    });
    of_entries.collect()
}
