//! Declares the names that clang finds undeclared, as a type of `include/recovery.h` that takes any use on the host.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::front::runtime::RuntimeCall;
use crate::front::source::diagnostics::Diagnostic;

pub const TYPE: &str = "__raddle_stand_in";

/// A later kind replaces an earlier one, since clang calls a name an identifier wherever it cannot tell more.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Kind {
    Value,
    Function,
    Type,
    Template,
    Namespace,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Scope {
    /// Empty for the global one.
    Namespace(String),
    StandIn,
}

#[derive(Default)]
pub struct StandIns(BTreeMap<(Scope, String), Kind>);

impl StandIns {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether the error is about a name that is now declared in a new way. `source` is the text from that name on.
    pub fn declare(&mut self, error: &Diagnostic, source: Option<String>) -> bool {
        let Some((scope, name, kind)) = missing_name(error, source.as_deref().unwrap_or_default()) else {
            return false;
        };
        let key = (scope, name);
        let is_new = self.0.get(&key).is_none_or(|known| *known < kind);
        if is_new {
            self.0.insert(key, kind);
        }
        is_new
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().filter(|(scope, _)| *scope != Scope::StandIn).map(|(_, name)| name.as_str())
    }

    /// `runtime` is the prefix of the functions that `include/host.h` can declare, so that they change only their outputs.
    pub fn declarations(&self, runtime: Option<&str>) -> String {
        let (members, others): (Vec<_>, Vec<_>) = self.0.iter().partition(|((scope, _), _)| *scope == Scope::StandIn);
        let declaration = |name: &str, kind: &Kind, storage: &str| match kind {
            Kind::Function if let Some(rest) = runtime_name(name, runtime).filter(|_| storage == "extern") => {
                format!("__RADDLE_HOST({rest})")
            }
            Kind::Value | Kind::Function => format!("{storage} ::{TYPE} {name};"),
            Kind::Type => format!("typedef ::{TYPE} {name};"),
            Kind::Template => format!("template <class...> using {name} = ::{TYPE};"),
            Kind::Namespace => format!("namespace {name} {{}}"),
        };
        let members = members.into_iter().map(|((_, name), kind)| declaration(name, kind, "static")).join(" ");
        let others = others.into_iter().map(|((scope, name), kind)| match scope {
            Scope::Namespace(path) if !path.is_empty() => {
                let open = path.replace("::", " { namespace ");
                let close = "}".repeat(path.split("::").count());
                format!("namespace {open} {{ {} {close}\n", declaration(name, kind, "extern"))
            }
            _ => declaration(name, kind, "extern") + "\n",
        });
        format!("#define __RADDLE_STAND_IN_MEMBERS {members}\n#include <raddle/recovery.h>\n{}", others.format(""))
    }
}

fn missing_name(error: &Diagnostic, source: &str) -> Option<(Scope, String, Kind)> {
    const PHRASES: [(&str, Kind); 6] = [
        ("use of undeclared identifier", Kind::Value),
        ("no member named", Kind::Value),
        ("unknown type name", Kind::Type),
        ("no type named", Kind::Type),
        ("no template named", Kind::Template),
        ("no namespace named", Kind::Namespace),
    ];
    let (_, kind) = PHRASES.into_iter().find(|(phrase, _)| error.message.starts_with(phrase))?;
    let mut quoted = error.quoted();
    let name = quoted.next().filter(|name| is_identifier(name))?;
    let scope = match quoted.next() {
        _ if !error.message.contains("' in ") || error.message.contains("the global namespace") => "",
        Some(path) if error.message.contains(" in namespace ") && path.split("::").all(is_identifier) => path,
        _ if error.message.contains(TYPE) => return Some((Scope::StandIn, name.to_owned(), kind)),
        _ => return None,
    };
    let kind = match source.strip_prefix(name).map(str::trim_start) {
        Some(rest) if rest.starts_with("::") => Kind::Namespace,
        Some(rest) if rest.starts_with('(') && kind == Kind::Value => Kind::Function,
        _ => kind,
    };
    Some((Scope::Namespace(scope.to_owned()), name.to_owned(), kind))
}

/// One that may launch something keeps its stand-in, through which a kernel's address escapes.
fn runtime_name<'n>(name: &'n str, prefix: Option<&str>) -> Option<&'n str> {
    name.strip_prefix(prefix?).filter(|_| RuntimeCall::of(name) == Some(RuntimeCall::Other))
}

fn is_identifier(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|it| it.is_alphanumeric() || it == '_')
}
