//! Finds the parameters, buffers and sites of a kernel that names and places pick. Picking none is an error.

use std::path::Path;

use itertools::Itertools;

use super::{Name, QueryError, Selectors, Typed};
use crate::ir::{BufferId, Interface, Location, ParameterId, ParameterKind, Site, Space};
use crate::model::Kernel;
use crate::query::error::Absence;
use crate::query::syntax::{CLASSES, Place, Position};
use crate::question::{Binder, Class};

/// A source name wins over a position, so that what a report prints can be typed back.
pub fn parameter(interface: &Interface, name: &Name) -> Typed<ParameterId> {
    let by_name = || interface.parameters.iter().position(|it| it.name == name.text);
    let by_position = || interface.parameters.iter().position(|it| it.position.as_ref() == Some(&name.text));
    by_name().or_else(by_position).map(ParameterId::new).ok_or_else(|| {
        let names = interface.parameters.iter().map(|it| &it.name).collect_vec();
        let message = format!("kernel `{}` has no parameter called `{}`", interface.name, name.text);
        QueryError::absent(&name.span, message).with_choices(&name.text, "parameters", &names)
    })
}

/// `shared` is the dynamic shared memory, unless a buffer has that name.
pub fn buffer(interface: &Interface, name: &Name) -> Typed<BufferId> {
    let is_dynamic =
        |&id: &BufferId| interface.buffer(id).space == Space::Shared && interface.buffer(id).size.is_none();
    let dynamic = || interface.buffer_ids().filter(is_dynamic).exactly_one().ok().filter(|_| name.text == "shared");
    named_buffers(interface, name).first().copied().or_else(dynamic).ok_or_else(|| no_buffer(interface, name))
}

/// Two scopes of a kernel can each declare an array of one name.
fn named_buffers(interface: &Interface, name: &Name) -> Vec<BufferId> {
    if let Ok(ParameterKind::Buffer(id)) = parameter(interface, name).map(|id| interface.parameter(id).kind) {
        return vec![id];
    }
    let is_named =
        |&id: &BufferId| interface.buffer(id).name == name.text || interface.buffer(id).aliases.contains(&name.text);
    interface.buffer_ids().filter(is_named).collect()
}

fn no_buffer(interface: &Interface, name: &Name) -> QueryError {
    let names = interface.buffers.iter().filter(|it| it.space != Space::Private).map(|it| &it.name).collect_vec();
    let message = format!("kernel `{}` has no buffer called `{}`", interface.name, name.text);
    QueryError::absent(&name.span, message).with_choices(&name.text, "buffers", &names)
}

/// The names of the parameters and buffers.
pub fn known_names(interface: &Interface) -> impl Iterator<Item = &String> {
    let buffers = interface.buffers.iter().flat_map(|buffer| buffer.aliases.iter().chain([&buffer.name]));
    interface.parameters.iter().map(|parameter| &parameter.name).chain(buffers)
}

pub fn narrow(mut binder: Binder, selectors: &Selectors, kernel: &Kernel) -> Typed<Binder> {
    if let Some(name) = &selectors.within {
        if matches!(binder.class, Class::Barrier | Class::Assert | Class::Misuse) {
            return Err(QueryError::new(&name.span, "only accesses are in a buffer"));
        }
        let buffers = named_buffers(&kernel.interface, name);
        if buffers.is_empty() {
            let space = Space::ALL.into_iter().find(|space| !name.is_quoted && space.name() == name.text);
            binder.space = Some(space.ok_or_else(|| no_buffer(&kernel.interface, name))?);
        } else {
            binder.buffers = Some(buffers);
        }
    }
    binder.sites = selectors.place.as_ref().map(|place| sites(kernel, binder.class, place)).transpose()?;
    Ok(binder)
}

fn sites(kernel: &Kernel, class: Class, place: &Place) -> Typed<Vec<Site>> {
    let all = kernel.sites.iter().enumerate().filter(|(_, site)| class.includes(site.kind));
    let all = all.map(|(index, site)| (index, &site.location)).collect_vec();
    let picked = all.iter().filter(|(index, location)| picks(&place.position, *index, location, kernel));
    let picked = picked.map(|&(index, _)| Site::new(index)).collect_vec();
    if !picked.is_empty() {
        return Ok(picked);
    }
    let class = CLASSES.iter().find(|it| it.1 == class).map_or("event", |it| it.0);
    let lines = all.iter().flat_map(|(_, location)| places(location, kernel, false)).map(|place| place.line);
    let lines = lines.sorted().dedup().take(30).join(", ");
    let message = format!("kernel `{}` has no {class} at {}", kernel.interface.name, spelt(&place.position));
    let help = if all.is_empty() { "it has none at all".to_owned() } else { format!("the lines with one are {lines}") };
    Err(QueryError { absence: Some(Absence::Place), ..QueryError::new(&place.span, message).with_help(help) })
}

fn spelt(position: &Position) -> String {
    match position {
        Position::Site(site) => format!("site {site}"),
        Position::Lines { lines, column, file } => {
            let first = lines.start();
            let last = lines.end();
            let lines = if first == last { format!("line {first}") } else { format!("lines {first} to {last}") };
            let column = column.map(|column| format!(", column {column}")).unwrap_or_default();
            format!("{lines}{column}{}", file.as_ref().map(|file| format!(" of {file}")).unwrap_or_default())
        }
    }
}

fn picks(position: &Position, index: usize, location: &Location, kernel: &Kernel) -> bool {
    match position {
        Position::Site(site) => *site == index,
        Position::Lines { lines, column, file } => places(location, kernel, file.is_some()).any(|place| {
            lines.contains(&place.line)
                && column.is_none_or(|column| column == place.column)
                && file.as_ref().is_none_or(|file| Path::new(&*place.file).ends_with(file))
        }),
    }
}

/// A site is also at each call that leads to it. A header's lines count only with its name, or they would be taken for
/// the kernel's.
fn places<'a>(location: &'a Location, kernel: &'a Kernel, names_file: bool) -> impl Iterator<Item = &'a Location> {
    let is_meant = move |place: &&Location| {
        names_file || place.file == location.file || place.file == kernel.interface.location.file
    };
    location.frames().map(|frame| &frame.place).filter(is_meant).chain([location])
}
