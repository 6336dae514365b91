//! Finds the statements and declarations around a token, from brackets and a few keywords alone.

use std::ops::Range;

use super::lexer::Token;

/// A stretch of tokens that can be replaced as a whole.
#[derive(Clone, Debug, PartialEq)]
pub struct Construct {
    pub kind: Kind,
    pub tokens: Range<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// In a namespace, or a function in a class.
    Declaration,
    DataMember,
    /// With its `;`. A `case` label counts as one.
    Statement,
    /// What follows the `=` of a statement.
    Initialiser,
    /// Inside the brackets of an `if`, `while` or `switch`.
    Condition,
    /// Inside the brackets of a `for`.
    LoopHead,
    /// Between `<<<` and `>>>`.
    LaunchConfiguration,
}

/// What lies around a token.
#[derive(Default)]
pub struct Context {
    /// Outermost first.
    pub constructs: Vec<Construct>,
    /// What comes before the body of each function and lambda, or all of a declaration that has none.
    pub heads: Vec<Range<usize>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Scope {
    Namespace,
    Class,
    Block,
    Initialiser,
}

pub struct Syntax<'a> {
    pub tokens: Vec<Token<'a>>,
    /// For each opening bracket, the index of its partner. For any other token, its own.
    ends: Vec<usize>,
}

impl<'a> Syntax<'a> {
    /// `None` if the brackets do not match.
    pub fn new(tokens: Vec<Token<'a>>) -> Option<Self> {
        let mut ends: Vec<usize> = (0..tokens.len()).collect();
        let mut open = Vec::new();
        for (index, token) in tokens.iter().enumerate() {
            match token.text {
                "(" | "[" | "{" => open.push(index),
                ")" | "]" | "}" => ends[open.pop()?] = index,
                _ => {}
            }
        }
        open.is_empty().then_some(Self { tokens, ends })
    }

    pub fn text(&self, index: usize) -> &'a str {
        self.tokens.get(index).map_or("", |token| token.text)
    }

    /// On one line, with a space wherever the tokens were apart.
    pub fn spelling(&self, tokens: impl IntoIterator<Item = usize>) -> String {
        let spaced = |index: usize| {
            let is_joined = index > 0 && self.tokens[index - 1].range.end == self.tokens[index].range.start;
            [if is_joined { "" } else { " " }, self.text(index)]
        };
        tokens.into_iter().flat_map(spaced).collect()
    }

    /// The tokens that are in no bracket, and the opening brackets.
    pub fn outermost(&self, range: Range<usize>) -> impl Iterator<Item = usize> + Clone {
        let inside = move |index: usize| (index < range.end).then_some(index);
        std::iter::successors(inside(range.start), move |&index| inside(self.ends[index] + 1))
    }

    /// The index after the `>` that closes the `<` at `open`.
    pub fn after_angles(&self, open: usize) -> Option<usize> {
        let mut depth = 0;
        let mut candidates = self.outermost(open..self.tokens.len());
        let last = candidates.find(|&index| {
            depth += i32::from(self.text(index) == "<") - i32::from(self.text(index) == ">");
            depth == 0 || [";", ")", "}"].contains(&self.text(index))
        })?;
        (self.text(open) == "<" && self.text(last) == ">").then_some(last + 1)
    }

    /// The index after the declaration that begins at `start`.
    pub fn end_of_declaration(&self, start: usize, limit: usize) -> usize {
        let ends_here = |&index: &usize| match self.text(index) {
            "{" => match self.scope_after(start..index) {
                Scope::Namespace => true,
                // A constructor's initialisers can have braces too.
                Scope::Block => ![",", "{", "catch", ";"].contains(&self.text(self.ends[index] + 1)),
                Scope::Class | Scope::Initialiser => false,
            },
            ":" => ["public", "protected", "private"].contains(&self.text(start)),
            text => text == ";",
        };
        self.outermost(start..limit).find(ends_here).map_or(limit, |last| self.ends[last] + 1)
    }

    pub fn context(&self, at: usize) -> Context {
        let mut context = Context::default();
        let mut inner = Some((0..self.tokens.len(), Scope::Namespace));
        while let Some((range, scope)) = inner.filter(|(range, _)| range.contains(&at)) {
            inner = match scope {
                Scope::Namespace | Scope::Class => self.enter_declaration(range, scope, at, &mut context),
                Scope::Block => self.enter_statement(range, at, &mut context),
                Scope::Initialiser => self.enter_expression(range, at, &mut context),
            };
        }
        context
    }

    fn enter_declaration(
        &self,
        within: Range<usize>,
        scope: Scope,
        at: usize,
        context: &mut Context,
    ) -> Option<(Range<usize>, Scope)> {
        let mut tokens = within.start..within.start;
        while tokens.end <= at {
            tokens = tokens.end..self.end_of_declaration(tokens.end, within.end);
        }
        let body = self.outermost(tokens.clone()).find(|&index| self.text(index) == "{");
        let head = tokens.start..body.unwrap_or(tokens.end);
        let holder = self.outermost(tokens.clone()).find(|&index| self.text(index) == "{" && self.holds(index, at));
        let inner = holder.map(|open| (open + 1..self.ends[open], self.scope_after(tokens.start..open)));
        if !matches!(inner, Some((_, Scope::Namespace | Scope::Class))) {
            let is_data = scope == Scope::Class && self.outermost(head.clone()).all(|index| self.text(index) != "(");
            context
                .constructs
                .push(Construct { kind: if is_data { Kind::DataMember } else { Kind::Declaration }, tokens });
            context.heads.push(head);
        }
        inner
    }

    fn enter_statement(&self, within: Range<usize>, at: usize, context: &mut Context) -> Option<(Range<usize>, Scope)> {
        let mut tokens = within.start..within.start;
        while tokens.end <= at {
            tokens = tokens.end..self.end_of_step(tokens.end, within.end);
        }
        let bracket = self.outermost(tokens.clone()).last()?;
        let inside = bracket + 1..self.ends[bracket];
        let mut add = |kind, tokens| context.constructs.push(Construct { kind, tokens });
        match self.text(tokens.start) {
            "{" => return Some((inside, Scope::Block)),
            "else" | "do" | "try" | "catch" => return None,
            "if" | "while" | "switch" => add(Kind::Condition, inside),
            "for" => add(Kind::LoopHead, inside),
            _ => {
                add(Kind::Statement, tokens.clone());
                if let Some((kind, part)) = self.part_of_statement(tokens.clone()).filter(|it| it.1.contains(&at)) {
                    add(kind, part);
                }
            }
        }
        Some((tokens, Scope::Initialiser))
    }

    /// The index after a simple statement, a block, or what a compound statement has before its body.
    fn end_of_step(&self, start: usize, limit: usize) -> usize {
        let last = match self.text(start) {
            "{" | "else" | "do" | "try" => "",
            "if" | "while" | "switch" | "for" | "catch" => "(",
            "case" | "default" => ":",
            _ => ";",
        };
        let mut candidates = self.outermost(start..limit);
        candidates.find(|&index| last.is_empty() || self.text(index) == last).map_or(limit, |it| self.ends[it] + 1)
    }

    fn part_of_statement(&self, tokens: Range<usize>) -> Option<(Kind, Range<usize>)> {
        let three = |text| {
            let is_three = |&index: &usize| (index..index + 3).all(|index| self.text(index) == text);
            self.outermost(tokens.clone()).filter(is_three).last()
        };
        if let Some((open, close)) = three("<").zip(three(">")) {
            return Some((Kind::LaunchConfiguration, open + 3..close));
        }
        let equals = self.outermost(tokens.clone()).find(|&index| self.text(index) == "=")?;
        Some((Kind::Initialiser, equals + 1..tokens.end - 1))
    }

    /// Only a lambda, or a macro that takes statements, has statements inside an expression.
    fn enter_expression(
        &self,
        within: Range<usize>,
        at: usize,
        context: &mut Context,
    ) -> Option<(Range<usize>, Scope)> {
        let open = self.outermost(within.clone()).find(|&index| self.holds(index, at))?;
        let inside = open + 1..self.ends[open];
        let is_block = self.text(open) == "{" && self.outermost(inside.clone()).any(|index| self.text(index) == ";");
        if is_block {
            let captures = self.outermost(within.start..open).filter(|&index| self.text(index) == "[").last();
            context.heads.extend(captures.map(|start| start..open));
        }
        Some((inside, if is_block { Scope::Block } else { Scope::Initialiser }))
    }

    /// The index of the `}` that ends the innermost scope around a token.
    pub fn end_of_scope(&self, at: usize) -> Option<usize> {
        (0..at).rev().find(|&open| self.text(open) == "{" && self.holds(open, at)).map(|open| self.ends[open])
    }

    fn holds(&self, open: usize, at: usize) -> bool {
        open < at && at < self.ends[open]
    }

    /// What the brace after these tokens of a declaration opens.
    fn scope_after(&self, mut head: Range<usize>) -> Scope {
        while self.text(head.start) == "template" {
            head.start = self.after_angles(head.start + 1).unwrap_or(head.start + 1);
        }
        let words: Vec<&str> = self.outermost(head).map(|index| self.text(index)).collect();
        let has = |word| words.contains(&word);
        match words.last().copied().unwrap_or_default() {
            last if has("namespace") || last.ends_with('"') => Scope::Namespace,
            "(" | "const" | "noexcept" | "override" | "try" => Scope::Block,
            last if last == "=" || has("enum") => Scope::Initialiser,
            _ if has("struct") || has("class") || has("union") => Scope::Class,
            _ if has("(") => Scope::Block,
            _ => Scope::Initialiser,
        }
    }
}
