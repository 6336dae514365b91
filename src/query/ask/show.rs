//! The queries that show a kernel and claim nothing: its accesses, a thread's trace, a picture.

use std::path::PathBuf;

use itertools::Itertools;

use super::{Asked, Asker, Witness};
use crate::engine::{Binder, Expr, Occurrence, Site};
use crate::ir::{Axis, BufferId};
use crate::query::{Access, Picture, typing};

/// The widths of block that pictures try, where the user has set none.
const PICTURE_WIDTHS: [i128; 4] = [16, 32, 8, 4];

impl Asker<'_> {
    pub(super) fn accesses(&self, binder: &Binder) -> Asked<Vec<Access>> {
        let formulas = self.engine(|engine, limits| engine.accesses(limits))?.map_err(|doubt| self.doubt(doubt))?;
        let (sites, interface) = (self.model()?.sites(), self.subject.interface());
        let picked = formulas.into_iter().filter(|formula| self.picks(binder, formula.site, formula.buffer));
        let accesses = picked.map(|formula| Access {
            site: formula.site.index(),
            kind: sites[formula.site.index()].kind,
            location: sites[formula.site.index()].instruction.location.clone(),
            buffer: formula.buffer.map(|id| interface.buffer(id)).map(|buffer| (buffer.name.clone(), buffer.space)),
            address: formula.address,
            size: formula.size,
            guard: formula.guard,
            ids: formula.ids.into_iter().map(|(id, reads)| (id.to_string(), reads)).collect(),
            legend: formula.legend,
        });
        Ok(accesses.collect())
    }

    pub(super) fn picks(&self, binder: &Binder, site: Site, buffer: Option<BufferId>) -> bool {
        binder.sites.as_ref().is_none_or(|sites| sites.contains(&site))
            && binder.buffers.as_ref().is_none_or(|buffers| buffer.is_some_and(|id| buffers.contains(&id)))
            && binder
                .space
                .is_none_or(|space| buffer.is_some_and(|id| self.subject.interface().buffer(id).space == space))
    }

    pub(super) fn trace(&self, tid: [u32; 3], bid: [u32; 3]) -> Asked<Witness> {
        self.run(bid, |event| event.tid == tid)
    }

    pub(super) fn draw(&self, buffer: BufferId, by_bank: bool, bid: [u32; 3], file: Option<PathBuf>) -> Asked<Picture> {
        let name = self.model()?.interface.buffer(buffer).name.clone();
        let as_wide_as = |width| self.subject.assuming(typing::equal(Expr::BlockSize(Axis::X), Expr::Integer(width)));
        let widths = by_bank.then_some(self.warp_size().into()).into_iter().chain(PICTURE_WIDTHS);
        let mut widened = widths.map(|width| self.about(as_wide_as(width)));
        let is_free = self.subject.terms().setting.block.is_none();
        let chosen = is_free.then(|| widened.find(|asker| asker.engine(|_, _| ()).is_ok())).flatten();
        let touches = |event: &Occurrence| event.memory.as_ref().is_some_and(|memory| memory.buffer == Some(buffer));
        let run = chosen.as_ref().unwrap_or(self).run(bid, touches)?;
        Ok(Picture { buffer: name, run, bid, warp_size: self.warp_size(), by_bank, file })
    }

    /// Replays one block, and keeps some of its events.
    pub(super) fn run(&self, bid: [u32; 3], keep: impl Fn(&Occurrence) -> bool) -> Asked<Witness> {
        let traced = self.engine(move |engine, limits| engine.trace(&[bid], limits))?;
        let (launch, events) = traced.map_err(|doubt| self.doubt(doubt))?;
        Ok(Witness::of_run(self.model()?, launch, events.into_iter().filter(keep).collect()))
    }

    pub(super) fn warp_size(&self) -> u32 {
        self.subject.terms().setting.warp_size.unwrap_or(self.subject.interface().launch.warp_size)
    }

    pub(super) fn list_assumptions(&self) -> String {
        let assumptions = self.assumptions();
        let allowed = self.subject.terms().allowances.iter().map(|allowance| &allowance.text);
        Some(assumptions.iter().chain(allowed).join("\n")).filter(|it| !it.is_empty()).unwrap_or_else(|| "none".into())
    }
}
