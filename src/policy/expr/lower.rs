//! HCL's syntax tree into ours, with every name and every call checked.

use hcl_edit::Span;
use hcl_edit::expr::{
    BinaryOperator, Expression, ForExpr, FuncCall, ObjectKey, Traversal, TraversalOperator,
};

use super::operators::composed;
use super::tree::{Access, For, OBJECTS, Op, Subexpr};
use super::{Facts, Read, functions};
use crate::policy::{CHANGE_FIELDS, Normalizers, Problem, Reader, Written, did_you_mean};
use crate::value::{Glob, Number, Pattern, Selector, Value};

pub struct Lowering<'a, 'p> {
    pub reader: &'a mut Reader<'p>,
    variables: &'a [&'static str],
    locals: Vec<String>,
    /// The positions of those that go through `changes`.
    changes: Vec<usize>,
    is_guarded: bool,
    facts: Facts,
}

impl<'a, 'p> Lowering<'a, 'p> {
    pub fn run(
        reader: &'a mut Reader<'p>,
        source: &Expression,
        variables: &'a [&'static str],
    ) -> Option<(Subexpr, Facts)> {
        let known = reader.problem_count();
        let mut lowering = Self {
            reader,
            variables,
            locals: Vec::new(),
            changes: Vec::new(),
            is_guarded: false,
            facts: Facts::default(),
        };
        let root = lowering.subexpr(source);
        (lowering.reader.problem_count() == known).then_some((root, lowering.facts))
    }

    pub fn at(&mut self, source: &impl Span, op: Op) -> Subexpr {
        if let Op::Literal(Value::String(text)) = &op {
            self.facts.texts.push(text.clone());
        }
        Subexpr { place: self.reader.place(source), op }
    }

    /// What is wrong becomes a null, so that the rest is checked too.
    pub fn subexpr(&mut self, source: &Expression) -> Subexpr {
        let op = self.op(source).unwrap_or(Op::Literal(Value::null()));
        self.at(source, op)
    }

    fn op(&mut self, source: &Expression) -> Option<Op> {
        Some(match source {
            Expression::Null(_) => Op::Literal(Value::null()),
            Expression::Bool(flag) => Op::Literal((**flag).into()),
            // The parser's own reading is a float.
            Expression::Number(number) => {
                let digits: String = number.as_repr()?.split_whitespace().collect();
                match digits.parse::<Number>() {
                    Ok(number) => Op::Literal(number.into()),
                    Err(error) => return self.reader.refuse(source, error.to_string(), None),
                }
            }
            Expression::String(text) => Op::Literal(composed(text.as_str().into())),
            Expression::StringTemplate(template) => self.quoted(template),
            Expression::HeredocTemplate(heredoc) => self.heredoc(heredoc),
            Expression::Parenthesis(inner) => self.op(inner.inner())?,
            Expression::Variable(name) => self.variable(source, name.as_str())?,
            Expression::Array(items) => {
                Op::Tuple(items.iter().map(|item| self.subexpr(item)).collect())
            }
            Expression::Object(object) => {
                let entries = object.iter().map(|(key, value)| {
                    let key = match key {
                        ObjectKey::Ident(name) => {
                            self.at(source, Op::Literal(name.as_str().into()))
                        }
                        ObjectKey::Expression(key) => self.subexpr(key),
                    };
                    (key, self.subexpr(value.expr()))
                });
                Op::Object(entries.collect())
            }
            Expression::Conditional(choice) => {
                let parts = [&choice.cond_expr, &choice.true_expr, &choice.false_expr];
                Op::Conditional(parts.map(|part| self.subexpr(part)).into())
            }
            Expression::UnaryOp(unary) => {
                Op::Unary(*unary.operator, self.subexpr(&unary.expr).into())
            }
            Expression::BinaryOp(binary) => {
                let [left, right] =
                    [&binary.lhs_expr, &binary.rhs_expr].map(|side| self.subexpr(side));
                if matches!(*binary.operator, BinaryOperator::Eq | BinaryOperator::NotEq) {
                    self.compared(&left, &right);
                    self.compared(&right, &left);
                }
                Op::Binary(*binary.operator, [left, right].into())
            }
            Expression::ForExpr(each) => self.for_each(each),
            Expression::Traversal(traversal) => self.traversal(source, traversal)?,
            Expression::FuncCall(call) => self.call(source, call)?,
        })
    }

    fn variable(&mut self, source: &Expression, name: &str) -> Option<Op> {
        if let Some(position) = self.locals.iter().rposition(|local| local == name) {
            return Some(Op::Local(position));
        }
        if let Some(variable) = self.variables.iter().find(|variable| **variable == name) {
            self.facts.wholes += usize::from(OBJECTS.contains(&name));
            self.facts.reads_changes |= name == "changes";
            return Some(Op::Variable(variable));
        }
        let hint = match name {
            _ if self.variables.is_empty() => {
                "this argument is a constant: put text in quotes, and write `$${` for `${` in it"
                    .into()
            }
            _ if !self.variables.contains(&"prior")
                && CHANGE_FIELDS.contains(&name)
                && self.variables.contains(&"changes") =>
            {
                format!("each of the `changes` has it: `[for change in changes : change.{name}]`")
            }
            "changes" => "only `deny_plan` and `waive` see it".into(),
            "type" => "only `deny` and `waive` see it".into(),
            "planned" | "action" => "only `fill`, `recompute`, `deny` and `waive` see it".into(),
            "old" | "new" => "only `same` sees it".into(),
            "element" => "only `keep_if` sees it".into(),
            "terraform" => "for `terraform.workspace`, write `workspace`".into(),
            "var" | "local" | "data" | "module" | "each" | "count" | "self" => {
                "a provider is told only the resource's values: use `prior` and `config`".into()
            }
            _ => {
                let locals = self.locals.iter().map(String::as_str).filter(|name| !name.is_empty());
                did_you_mean(name, self.variables.iter().copied().chain(locals))?
            }
        };
        self.reader.refuse(source, format!("there is no variable `{name}` here"), hint)
    }

    fn compared(&mut self, variable: &Subexpr, other: &Subexpr) {
        let is_action = match &variable.op {
            Op::Variable(name) => *name == "action",
            Op::Traverse(root, steps) => {
                matches!((&root.op, steps.as_slice()), (Op::Local(at), [Access::Key(key)])
                    if self.changes.contains(at) && key.literal().and_then(Value::as_str) == Some("action"))
            }
            _ => false,
        };
        if let (true, Some(Value::String(text))) = (is_action, other.literal()) {
            self.facts.actions.push((text.to_string(), other.place.clone()));
        }
    }

    /// Runs `body` with the two variables of a `for` in scope.
    pub fn binding<T>(
        &mut self,
        key: Option<&str>,
        value: &str,
        body: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.locals.extend([key.unwrap_or_default().into(), value.into()]);
        let result = body(self);
        self.locals.truncate(self.locals.len() - 2);
        self.changes.retain(|at| *at < self.locals.len());
        result
    }

    fn for_each(&mut self, each: &ForExpr) -> Op {
        let collection = self.subexpr(&each.intro.collection_expr);
        if matches!(collection.op, Op::Variable("changes")) {
            self.changes.push(self.locals.len() + 1);
        }
        let key = each.intro.key_var.as_ref().map(|name| name.as_str());
        self.binding(key, each.intro.value_var.as_str(), |this| {
            Op::For(Box::new(For {
                collection,
                key: each.key_expr.as_ref().map(|key| this.subexpr(key)),
                value: this.subexpr(&each.value_expr),
                groups: each.grouping,
                filter: each.cond.as_ref().map(|filter| this.subexpr(&filter.expr)),
            }))
        })
    }

    fn traversal(&mut self, source: &Expression, traversal: &Traversal) -> Option<Op> {
        use TraversalOperator::{AttrSplat, FullSplat, GetAttr, Index, LegacyIndex};
        let operators = &traversal.operators;
        if operators.len() > Pattern::MAX_STEPS {
            let message = format!("a reference may have at most {} steps", Pattern::MAX_STEPS);
            return self.reader.refuse(source, message, None);
        }
        let root = self.subexpr(&traversal.expr);
        let steps = operators.iter().enumerate().map(|(at, operator)| {
            let key =
                |this: &mut Self, key: Value| Access::Key(this.at(operator, Op::Literal(key)));
            let following = operators.iter().skip(at + 1);
            match operator.value() {
                GetAttr(name) => key(self, name.as_str().into()),
                LegacyIndex(index) => key(self, Number::from(i128::from(**index)).into()),
                Index(index) => Access::Key(self.subexpr(index)),
                FullSplat(_) => Access::Splat(following.count()),
                AttrSplat(_) => Access::Splat(
                    following
                        .take_while(|next| matches!(next.value(), GetAttr(_) | LegacyIndex(_)))
                        .count(),
                ),
            }
        });
        let steps: Vec<Access> = steps.collect();
        if root.object().is_some() {
            self.facts.wholes -= 1;
            let pattern = Pattern(steps.iter().map_while(constant_step).collect());
            let path = Written { pattern, place: self.reader.place(source) };
            self.facts.reads.push(Read { path, is_guarded: self.is_guarded });
        }
        Some(Op::Traverse(root.into(), steps))
    }

    fn call(&mut self, source: &Expression, call: &FuncCall) -> Option<Op> {
        let (name, expands) = (call.name.name.as_str(), call.args.expand_final());
        if call.name.is_namespaced() {
            return self.reader.refuse(source, "a policy cannot call a provider's functions", None);
        }
        if expands && functions::SPECIAL.contains(&name) {
            return self.reader.refuse(source, format!("`{name}` takes no `...`"), None);
        }
        if name == "changed" && self.variables == ["changes", "workspace"] {
            let hint = "compare a change's `prior` with its `planned`".to_owned();
            return self.reader.refuse(source, "`changed` is about one object", hint);
        }
        if name == "changed" {
            return self.changed(source, call);
        }
        let outside = self.is_guarded;
        self.is_guarded |= matches!(name, "try" | "can");
        let mut arguments: Vec<Subexpr> =
            call.args.iter().map(|given| self.subexpr(given)).collect();
        self.is_guarded = outside;
        match (name, arguments.len()) {
            ("try", 1..) => return Some(Op::Try(arguments)),
            ("can", 1) => return Some(Op::Can(arguments.pop()?.into())),
            ("try", _) => {
                return self.reader.refuse(source, "`try` takes at least 1 argument", None);
            }
            ("can", _) => return self.reader.refuse(source, "`can` takes 1 argument", None),
            _ => {}
        }
        let Some(function) = functions::all().find(|function| function.name == name) else {
            let message = format!("there is no function `{name}`");
            return self.reader.refuse(&call.name.name, message, functions::hint(name));
        };
        if !expands {
            if let Err(fault) = function.check_count(arguments.len()) {
                return self.reader.refuse(source, fault.message, None);
            }
            self.check_constants(name, &arguments);
        }
        Some(Op::Call(function, arguments, expands))
    }

    /// Catches now the mistakes that `can` would otherwise turn into a silent false.
    fn check_constants(&mut self, function: &str, arguments: &[Subexpr]) {
        match (function, arguments) {
            ("regex" | "regexall", [pattern, _]) => {
                let text = pattern.literal().and_then(Value::as_str);
                if let Some(Err(cause)) = text.map(functions::pattern::compile) {
                    let problem =
                        Problem::error(&pattern.place, "this is not a regular expression");
                    self.reader.note(problem.hint(cause));
                }
            }
            ("normalize", [names, _]) => {
                let names = if let Op::Tuple(items) = &names.op {
                    items
                } else {
                    std::slice::from_ref(names)
                };
                for subexpr in names {
                    let name = subexpr.literal().and_then(Value::as_str);
                    if let Some(name) = name.filter(|name| !Normalizers::NAMES.contains(name)) {
                        let problem = Problem::error(
                            &subexpr.place,
                            format!("there is no normaliser `{name}`"),
                        );
                        self.reader.note(
                            problem.hint_if(did_you_mean(name, Normalizers::NAMES.iter().copied())),
                        );
                    }
                }
            }
            ("contains", [Subexpr { op: Op::Tuple(items), .. }, wanted]) => {
                items.iter().for_each(|item| self.compared(wanted, item));
            }
            _ => {}
        }
    }

    fn changed(&mut self, source: &Expression, call: &FuncCall) -> Option<Op> {
        let known = self.reader.problem_count();
        let paths: Vec<Written> =
            call.args.iter().flat_map(|given| self.reader.list(given, Reader::path)).collect();
        if paths.is_empty() && self.reader.problem_count() == known {
            let hint = "write `changed(\"**\")` for a difference anywhere".to_owned();
            return self.reader.refuse(source, "`changed` takes at least one path", hint);
        }
        let patterns = paths.iter().map(|path| path.pattern.clone()).collect();
        self.facts.changed.extend(paths);
        Some(Op::Changed(patterns))
    }
}

fn constant_step(step: &Access) -> Option<Selector> {
    let Access::Key(key) = step else { return None };
    let key = key.literal()?.to_text()?;
    Some(key.parse().map_or(Selector::Name(Glob(key)), Selector::Index))
}
