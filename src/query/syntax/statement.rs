//! Builds statements. A question in words is first spelt out as the `find` that it stands for.

use itertools::Itertools;

use super::*;
use crate::question::Class;
use crate::text::parse::{child, children};

const MOST_BINDERS: usize = 8;
/// In bytes.
const LONGEST_QUESTION: usize = 300;
/// How many sites `who` names.
const WHO_WITNESSES: usize = 8;

impl Reader<'_> {
    /// What does not parse may be a question in the user's own words, which only the names of a kernel can tell.
    pub(super) fn statement(&self) -> Result<QueryStatement, QueryError> {
        self.formal_statement(self.span.raw()).or_else(|error| match may_be_question(self.span.raw()) {
            true => Ok(QueryStatement { kind: StatementKind::Worded(error), span: self.span.clone(), body: None }),
            false => Err(error),
        })
    }

    /// The statements that a question in words stands for.
    pub(super) fn statements_of(&self, meaning: &Meaning) -> Result<Vec<QueryStatement>, QueryError> {
        let ask = |formal: &String| {
            let mut statement = self.formal_statement(formal)?;
            if let StatementKind::Ask { expansion, query, .. } = &mut statement.kind {
                if let (Query::Find(_, most), true) = (query, formal.starts_with("find it:")) {
                    *most = WHO_WITNESSES;
                }
                *expansion = Some(Meaning { queries: vec![formal.clone()], ..meaning.clone() }.to_string());
            }
            Ok(statement)
        };
        let name = |text: &String| Name { text: text.clone(), is_quoted: false, span: self.span.clone() };
        // A value has a source of its own, since reports quote it.
        let sweep = |(what, value): &(String, String)| {
            let value = parse_expression(&Span::whole(&Source::new(self.span.text(), value)))?;
            Ok(StatementKind::Sweep(name(what), vec![SweepValues::One(value)]))
        };
        let kernel = meaning.kernel.iter().map(|kernel| Ok(StatementKind::Kernel(name(kernel))));
        let mut heads = kernel.chain(meaning.settings.iter().map(sweep));
        heads.try_rfold(meaning.queries.iter().map(ask).try_collect()?, |body, head: Result<_, QueryError>| {
            Ok(vec![QueryStatement { kind: head?, span: self.span.clone(), body: Some(body) }])
        })
    }

    fn sweep_values(&self, node: &ParseNode) -> Result<Vec<SweepValues>, QueryError> {
        let items = node.clone().into_inner().filter(|it| matches!(it.as_rule(), Rule::expression | Rule::stepping));
        let values = items.map(|item| {
            if item.as_rule() == Rule::expression {
                return self.expression(item).map(SweepValues::One);
            }
            let mut parts = self.expressions(&item)?.into_iter();
            let (low, high) = parts.next_tuple().expect("a range has two ends");
            Ok(SweepValues::Range(Box::new((low, high, parts.next()))))
        });
        values.collect()
    }

    fn formal_statement(&self, text: &str) -> Result<QueryStatement, QueryError> {
        let mut nodes = self.read(Rule::statement, text)?;
        let title = (nodes[0].as_rule() == Rule::title).then(|| self.name(&part(&nodes.remove(0), Rule::string)).text);
        let node = &nodes[0];
        let name = |rule| self.name(&part(node, rule));
        let value = || self.expression(part(node, Rule::expression));
        let kind = match node.as_rule() {
            Rule::open => StatementKind::Open(self.open(node)),
            Rule::import => StatementKind::Import(name(Rule::string)),
            Rule::kernel => StatementKind::Kernel(name(Rule::pattern)),
            Rule::sweep => StatementKind::Sweep(name(Rule::path), self.sweep_values(node)?),
            Rule::constant => StatementKind::Constant(name(Rule::name), value()?),
            Rule::function => StatementKind::Function(name(Rule::name), self.names(node).split_off(1), value()?),
            Rule::property => StatementKind::Property(name(Rule::name), self.search(node)?),
            Rule::from_host => StatementKind::Constrain(vec![Constraint::FromHost]),
            Rule::launch => self.assignments(node, Constraint::Launch)?,
            Rule::argument => self.assignments(node, Constraint::Argument)?,
            Rule::size => self.assignments(node, Constraint::Size)?,
            Rule::alias => self.assignments(node, Constraint::Alias)?,
            Rule::contents => {
                StatementKind::Constrain(vec![Constraint::Contents(name(Rule::path), name(Rule::string))])
            }
            Rule::assume => {
                StatementKind::Constrain(value()?.conjuncts().into_iter().map(Constraint::Assume).collect())
            }
            Rule::allow => StatementKind::Constrain(vec![self.allowance(node)?]),
            _ => self.ask(title, node)?,
        };
        Ok(QueryStatement { kind, span: self.span.clone(), body: None })
    }

    fn names(&self, node: &ParseNode) -> Vec<Name> {
        children(node, Rule::name).map(|name| self.name(&name)).collect()
    }

    fn optional_name(&self, node: &ParseNode, rule: Rule) -> Option<Name> {
        child(node, rule).map(|name| self.name(&name))
    }

    fn open(&self, node: &ParseNode) -> Open {
        let strings = |rule| children(node, rule).map(|option| self.name(&part(&option, Rule::string))).collect();
        Open {
            path: self.name(&part(node, Rule::string)),
            pattern: self.optional_name(node, Rule::pattern),
            defines: strings(Rule::define),
            includes: strings(Rule::include),
        }
    }

    fn assignments(
        &self,
        node: &ParseNode,
        make: fn(Name, Expression) -> Constraint,
    ) -> Result<StatementKind, QueryError> {
        let one =
            |it: ParseNode| Ok(make(self.name(&part(&it, Rule::path)), self.expression(part(&it, Rule::expression))?));
        children(node, Rule::assignment).map(one).try_collect().map(StatementKind::Constrain)
    }

    fn allowance(&self, node: &ParseNode) -> Result<Constraint, QueryError> {
        let Some((first, second)) = children(node, Rule::place).collect_tuple() else {
            return Ok(match (child(node, Rule::ALIASING), child(node, Rule::EXITS)) {
                (Some(_), _) => Constraint::AllowAliasing,
                (_, Some(_)) => Constraint::AllowExits,
                _ => Constraint::AllowSameValue,
            });
        };
        let reason = self.name(&part(node, Rule::string));
        if reason.text.trim().is_empty() {
            return Err(QueryError::new(&reason.span, "an allowed race needs a reason"));
        }
        let side = |place| Ok(Selectors { within: self.within(node), place: Some(self.position(&place)?) });
        let pair = [side(first)?, side(second)?];
        Ok(Constraint::AllowRace(Box::new(AllowedRace { pair, span: self.span.clone() })))
    }

    fn ask(&self, title: Option<String>, node: &ParseNode) -> Result<StatementKind, QueryError> {
        let Some((kind, most, text)) = spell_out(node) else {
            let (kind, query) = self.query(node)?;
            return Ok(StatementKind::Ask { title, kind, expansion: None, query });
        };
        let reader = Reader { span: self.span, blame: Some(self.span) };
        let search = reader.search(&reader.read(Rule::statement, &text)?[0])?;
        Ok(StatementKind::Ask { title, kind, query: Query::Find(search, most), expansion: Some(text) })
    }

    fn query(&self, node: &ParseNode) -> Result<(&'static str, Query), QueryError> {
        let value = |node: &ParseNode| self.expression(part(node, Rule::expression));
        let block = || child(node, Rule::of_block).as_ref().map(value).transpose();
        let buffer = || self.name(&part(node, Rule::path));
        Ok(match node.as_rule() {
            Rule::find => ("find", Query::Find(self.search(node)?, 1)),
            Rule::never => ("never", Query::Never(self.search(node)?)),
            Rule::exists => ("exists", Query::Exists(self.search(node)?)),
            Rule::prove if child(node, Rule::search).is_none() => ("prove", Query::Claim(value(node)?)),
            Rule::prove => ("prove", Query::Prove(self.search(node)?, value(node)?)),
            Rule::extreme => {
                let greatest = child(node, Rule::MAX).is_some();
                let text = split::flatten(part(node, Rule::expression).as_str());
                let query = Query::Extreme { greatest, objective: value(node)?, text, search: self.search(node)? };
                (if greatest { "max" } else { "min" }, query)
            }
            Rule::check => ("check", Query::Check(self.names(node))),
            Rule::when_safe => ("safe", Query::WhenSafe),
            Rule::delete => ("delete", Query::DeleteBarrier(self.position(&part(node, Rule::place))?)),
            Rule::need => ("need", Query::NeedBarrier(self.position(&part(node, Rule::place))?)),
            Rule::needless => ("needless", Query::NeedlessBarriers),
            Rule::missing => ("missing", Query::MissingBarrier),
            Rule::how_large => ("size", Query::HowLarge(buffer())),
            Rule::feeds => {
                let place = Some(self.position(&part(node, Rule::place))?);
                ("feeds", Query::Feeds(Selectors { within: self.within(node), place }))
            }
            Rule::banks => ("banks", Query::Banks(self.selectors(node)?)),
            Rule::trace => ("trace", Query::Trace { thread: value(node)?, block: block()? }),
            Rule::draw => {
                let by_bank = child(node, Rule::BANK).is_some();
                let file = self.optional_name(node, Rule::string);
                ("draw", Query::Draw { buffer: buffer(), by_bank, block: block()?, file })
            }
            Rule::accesses => {
                ("accesses", Query::Accesses(class(node).unwrap_or(Class::Access), self.selectors(node)?))
            }
            Rule::KERNELS => ("kernels", Query::List(Listing::Kernels)),
            Rule::LAUNCHES => ("launches", Query::List(Listing::Launches)),
            Rule::ASSUMPTIONS => ("assumptions", Query::List(Listing::Assumptions)),
            Rule::PARAMETERS => ("parameters", Query::List(Listing::Parameters)),
            _ => ("model", Query::List(Listing::Model)),
        })
    }

    fn search(&self, parent: &ParseNode) -> Result<Search, QueryError> {
        let node = part(parent, Rule::search);
        let mut binders: Vec<BinderDeclaration> = Vec::new();
        for group in children(&node, Rule::binder) {
            for name in self.names(&group) {
                if binders.iter().any(|earlier| earlier.name.text == name.text) {
                    return Err(QueryError::new(&name.span, format!("`{}` is bound twice", name.text)));
                }
                if binders.len() == MOST_BINDERS {
                    return Err(QueryError::new(&name.span, format!("a query binds at most {MOST_BINDERS} events")));
                }
                binders.push(self.binder(&group, name)?);
            }
        }
        Ok(Search { binders, condition: self.expressions(&node)?.pop() })
    }

    pub(super) fn binder(&self, parent: &ParseNode, name: Name) -> Result<BinderDeclaration, QueryError> {
        let class = class(parent).expect("the grammar demands one of these classes");
        Ok(BinderDeclaration { name, class, selectors: self.selectors(parent)? })
    }

    fn selectors(&self, parent: &ParseNode) -> Result<Selectors, QueryError> {
        let node = part(parent, Rule::selectors);
        let place = child(&node, Rule::place).map(|place| self.position(&place)).transpose()?;
        Ok(Selectors { within: self.within(&node), place })
    }

    fn within(&self, parent: &ParseNode) -> Option<Name> {
        self.optional_name(&child(parent, Rule::within)?, Rule::path)
    }

    fn position(&self, node: &ParseNode) -> Result<Place, QueryError> {
        let span = self.span_of(node);
        let number = |rule| {
            let parsed = child(node, rule).map(|digits| digits.as_str().parse::<u32>()).transpose();
            parsed.map_err(|_| QueryError::new(&span, "this number is too large"))
        };
        let first = number(Rule::count)?.unwrap_or_default();
        let position = match child(node, Rule::SITE) {
            Some(_) => Position::Site(first as usize),
            None => Position::Lines {
                lines: first..=number(Rule::last)?.unwrap_or(first),
                column: number(Rule::column)?,
                file: self.optional_name(node, Rule::string).map(|file| file.text),
            },
        };
        Ok(Place { position, span })
    }
}

/// A setting with a slip in it is none: read as a question, it would leave later queries without it.
fn may_be_question(text: &str) -> bool {
    const SETTERS: [&str; 8] = ["alias", "allow", "arg", "assume", "contents", "launch", "let", "size"];
    let is_setting = text.split_once(' ').is_some_and(|(first, _)| SETTERS.contains(&first)) && !text.ends_with('?');
    text.starts_with(char::is_alphabetic)
        && text.len() <= LONGEST_QUESTION
        && !text.contains([':', '"', '{', '#', '\n'])
        && !(is_setting && text.contains(|c: char| c.is_ascii_digit() || c == '='))
}

fn class(parent: &ParseNode) -> Option<Class> {
    let word = child(parent, Rule::class)?.as_str();
    CLASSES.iter().find(|(name, _)| *name == word).map(|(_, class)| *class)
}

/// For a question in words: its kind, how many witnesses it shows, and its `find`.
fn spell_out(node: &ParseNode) -> Option<(&'static str, usize, String)> {
    let text = |node: &ParseNode| split::flatten(node.as_str());
    let written = |rule| child(node, rule).as_ref().map(text).unwrap_or_default();
    let verbs = [
        (Rule::STORE, "store"),
        (Rule::LOAD, "load"),
        (Rule::WRITE, "write"),
        (Rule::WRITES, "write"),
        (Rule::READ, "read"),
        (Rule::READS, "read"),
    ];
    let class = verbs.into_iter().find(|&(rule, _)| child(node, rule).is_some()).map_or("access", |(_, class)| class);
    let events = |parts: &[&str]| parts.iter().filter(|part| !part.is_empty()).join(" ");
    match node.as_rule() {
        Rule::same_address => {
            let events = events(&[class, &written(Rule::selectors)]);
            Some(("can", 1, format!("find a: {events}, b: {events} where a.thread != b.thread && overlap(a, b)")))
        }
        Rule::collide => {
            let side = |place: ParseNode| events(&["access", &written(Rule::within), "at", &text(&place)]);
            let (a, b) = children(node, Rule::place).map(side).collect_tuple()?;
            Some(("can", 1, format!("find a: {a}, b: {b} where collide(a, b)")))
        }
        Rule::who => {
            let buffer = written(Rule::path);
            let index = text(&part(&part(node, Rule::subscript), Rule::expression));
            Some(("who", WHO_WITNESSES, format!("find it: {class} in {buffer} where touches(it, {index})")))
        }
        _ => None,
    }
}
