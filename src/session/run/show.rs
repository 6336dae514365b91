//! The queries that show a kernel and claim nothing: its accesses, a thread's trace, a picture.

use std::path::PathBuf;

use itertools::Itertools;

use super::{Asked, QueryRunner, Witness};
use crate::advice::{AccessListing, list_accesses};
use crate::engine;
use crate::ir::{Axis, BufferId};
use crate::question::{Binder, Classified, Expr};
use crate::replay::TraceEvent;
use crate::session::Picture;

/// The widths of block that pictures try, where the user has set none.
const PICTURE_WIDTHS: [i128; 4] = [16, 32, 8, 4];

impl QueryRunner<'_> {
    pub(super) fn accesses(&self, binder: &Binder) -> Asked<AccessListing> {
        let is_from_source = self.kernel.loaded.provenance.is_preprocessed;
        self.with_engine(|engine| list_accesses(engine, binder, is_from_source))
    }

    pub(super) fn trace(&self, tid: [u32; 3], bid: [u32; 3]) -> Asked<Witness> {
        self.run(bid, |event| event.ids.tid == tid)
    }

    pub(super) fn draw(&self, buffer: BufferId, by_bank: bool, bid: [u32; 3], file: Option<PathBuf>) -> Asked<Picture> {
        let name = self.model()?.interface.buffer(buffer).name.clone();
        let as_wide_as = |width| self.kernel.assuming(Expr::equal(Expr::BlockSize(Axis::X), Expr::Integer(width)));
        let widths = by_bank.then_some(self.warp_size().into()).into_iter().chain(PICTURE_WIDTHS);
        let mut widened = widths.map(|width| self.about(as_wide_as(width)));
        let is_free = self.kernel.assumptions().launch.block.is_none();
        let chosen = is_free.then(|| widened.find(|runner| runner.engine().is_ok())).flatten();
        let touches = |event: &TraceEvent| event.buffer() == Some(buffer);
        let run = chosen.as_ref().unwrap_or(self).run(bid, touches)?;
        Ok(Picture { buffer: name, run, bid, warp_size: self.warp_size(), by_bank, file })
    }

    /// Replays one block, and keeps some of its events.
    pub(super) fn run(&self, bid: [u32; 3], keep: impl Fn(&TraceEvent) -> bool) -> Asked<Witness> {
        let mut trace =
            self.with_engine(|engine| engine::trace(engine, bid))?.map_err(|unknown| self.explain(unknown))?;
        trace.events.retain(keep);
        Ok(Witness::of_run(self.model()?, &trace.input, &trace.events))
    }

    pub(super) fn warp_size(&self) -> u32 {
        self.kernel.assumptions().launch.warp_size.unwrap_or(self.kernel.interface().launch.warp_size)
    }

    pub(super) fn list_assumptions(&self) -> String {
        let assumptions = self.assumptions();
        let allowed = self.kernel.assumptions().allowances.iter().map(|allowance| &allowance.text);
        Some(assumptions.iter().chain(allowed).join("\n")).filter(|it| !it.is_empty()).unwrap_or_else(|| "none".into())
    }
}
