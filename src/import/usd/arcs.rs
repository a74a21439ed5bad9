//! Checks a layer's composition arcs before openusd follows them.
//!
//! Arcs that branch and rejoin double the work at each step, and so do variables that name each other. A
//! few lines can thus ask for more time or memory than there is, and openusd cannot be stopped midway.

use super::attribute::field;
use crate::error::Result;
use crate::import::limits::{Budget, Limit};
use openusd::sdf::{AbstractData, Path, Value};
use std::collections::HashMap;

/// A text layer with none of these need not be looked at.
pub(super) const KEYWORDS: [&str; 6] = ["references", "payload", "inherits", "specializes", "subLayers", "`"];

macro_rules! added_items {
    ($edit:expr) => {
        [$edit.explicit_items, $edit.added_items, $edit.prepended_items, $edit.appended_items]
            .into_iter()
            .flatten()
    };
}

/// Checks the arcs within the layer, and its expressions. Gives the asset paths of its sublayers.
pub(super) fn check(layer: &dyn AbstractData, budget: &Budget) -> Result<Vec<String>> {
    let read = |path: &Path, name| field(layer, path, name).ok().flatten();
    let sublayers = match read(&Path::abs_root(), "subLayers") {
        Some(Value::StringVec(paths)) => paths,
        _ => Vec::new(),
    };
    let (mut texts, mut inner) = (sublayers.clone(), HashMap::<Path, Vec<Path>>::new());
    for path in layer.spec_paths().iter().filter(|path| !path.is_property_path()) {
        let prim = path.strip_all_variant_selections();
        for value in ["references", "payload", "inheritPaths", "specializes", "variantSelection"]
            .map(|name| read(path, name))
        {
            let arcs: Vec<(String, Path)> = match value {
                Some(Value::ReferenceListOp(edit)) => {
                    added_items!(edit).map(|arc| (arc.asset_path, arc.prim_path)).collect()
                }
                Some(Value::PayloadListOp(edit)) => {
                    added_items!(edit).map(|arc| (arc.asset_path, arc.prim_path)).collect()
                }
                Some(Value::Payload(arc)) => vec![(arc.asset_path, arc.prim_path)],
                Some(Value::PathListOp(edit)) => {
                    added_items!(edit).map(|target| (String::new(), target)).collect()
                }
                Some(Value::VariantSelectionMap(choices)) => {
                    texts.extend(choices.into_values());
                    continue;
                }
                _ => continue,
            };
            for (asset, target) in arcs {
                if asset.is_empty() && !target.is_empty() {
                    inner.entry(prim.clone()).or_default().push(prim.make_absolute(&target));
                }
                texts.push(asset);
            }
        }
    }
    let variables = read(&Path::abs_root(), "expressionVariables").and_then(Value::try_as_dictionary);
    let variables: Vec<&str> = variables.iter().flatten().filter_map(|(_, value)| value.as_str()).collect();
    check_expressions(texts.iter().map(String::as_str), &variables, budget)?;
    inner.keys().try_for_each(|prim| check_inner_arcs(prim, &inner, budget))?;
    Ok(sublayers)
}

fn check_expressions<'a>(
    texts: impl Iterator<Item = &'a str>,
    variables: &[&'a str],
    budget: &Budget,
) -> Result<()> {
    let is_expression = |text: &&str| text.starts_with('`');
    let derived = || variables.iter().copied().filter(is_expression);
    for expression in texts.filter(is_expression).chain(derived()) {
        budget.check(Limit::Nesting, expression.matches(['(', '[']).count())?;
    }
    budget.check(Limit::Nesting, derived().count())?;
    // An upper bound on the substitutions that one variable expands to.
    let uses = derived().map(|expression| expression.matches("${").count().max(1));
    budget.check(Limit::Arcs, uses.fold(1, usize::saturating_mul) / 64)
}

fn check_inner_arcs(prim: &Path, inner: &HashMap<Path, Vec<Path>>, budget: &Budget) -> Result<()> {
    let targets = |site: &Path, stack: &[Path]| {
        // An ancestor's arc leads to the prim of the same name below its target.
        let of_ancestor = |above: Path| {
            inner
                .get(&above)
                .into_iter()
                .flatten()
                .filter_map(move |target| site.replace_prefix(&above, target))
        };
        let is_cycle = |target: &Path| stack.iter().any(|earlier| earlier.is_nested_with(target));
        let all =
            site.ancestors_below_root().take(budget.left(Limit::Nesting) as usize).flat_map(of_ancestor);
        all.filter(|target| !is_cycle(target)).collect()
    };
    count_paths(prim.clone(), targets, |count| budget.check(Limit::Arcs, count))
}

/// Walks every path through a graph, and lets `check` limit the number of steps. `next` is given a node
/// and the path to it, which ends with the node.
pub(super) fn count_paths<T>(
    start: T,
    mut next: impl FnMut(&T, &[T]) -> Vec<T>,
    check: impl Fn(usize) -> Result<()>,
) -> Result<()> {
    let (mut pending, mut stack, mut steps) = (vec![(start, 0)], Vec::new(), 0);
    while let Some((node, depth)) = pending.pop() {
        stack.truncate(depth);
        stack.push(node);
        let onward = next(&stack[depth], &stack);
        steps += onward.len();
        check(steps)?;
        pending.extend(onward.into_iter().map(|node| (node, depth + 1)));
    }
    Ok(())
}
