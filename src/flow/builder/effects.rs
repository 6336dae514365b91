//! Shorthands on [`Builder`] for the instructions that touch memory, meet other threads or state a condition.

use super::Builder;
use crate::ir::*;

impl Builder {
    pub fn effect(&mut self, action: Action) {
        self.emit(action, &[]);
    }

    pub fn unsupported(&mut self, what: &str) {
        self.effect(Action::Unsupported(what.into()));
    }

    /// Marks a place that is not understood, and gives unknown results to go on with.
    pub fn unsupported_results(&mut self, what: &str, results: &[Type]) -> Vec<Value> {
        self.emit(Action::Unsupported(what.into()), results).into_vec()
    }

    /// The same access, by an instruction whose address must be a multiple of `bytes`.
    pub fn aligned(&mut self, access: Access, bytes: u64) -> Access {
        Access { alignment: Some(self.constant(Type::I32, bytes.clamp(1, Buffer::MAX_ALIGNMENT))), ..access }
    }

    pub fn load(&mut self, pointer: Value, ty: Type) -> Value {
        self.emit(Action::Load(Access::plain(pointer)), &[ty])[0]
    }

    pub fn store(&mut self, pointer: Value, value: Value) {
        self.effect(Action::Store(Access::plain(pointer), [value].into_iter().collect()));
    }

    pub fn transfer(
        &mut self,
        to: Option<CopySide>,
        from: Option<CopySide>,
        fill: Option<Value>,
        completion: Completion,
    ) {
        self.effect(Action::Transfer(Box::new(Transfer {
            to,
            from,
            fill,
            completion,
            is_proxied: false,
            swizzle: None,
        })));
    }

    pub fn transfer_by_proxy(&mut self, to: Option<CopySide>, from: Option<CopySide>, completion: Completion) {
        self.effect(Action::Transfer(Box::new(Transfer {
            to,
            from,
            fill: None,
            completion,
            is_proxied: true,
            swizzle: None,
        })));
    }

    /// Reads the bytes and drops them, or gives them unknown contents.
    pub fn touch(&mut self, span: CopySide, writes: bool) {
        let (to, from) = if writes { (Some(span), None) } else { (None, Some(span)) };
        self.transfer(to, from, None, Completion::Now);
    }

    /// Reads the strings that a format prints. The arguments lie at `packed`, each at its own alignment.
    pub fn print(&mut self, format: Value, packed: Value) {
        let length = self.compute(Op::Opaque(super::FORMAT.into()), &[format], Type::I64);
        self.touch(CopySide { access: Access::plain(packed).late(), length }, false);
    }

    /// One that every thread of the scope must reach.
    pub fn barrier(&mut self, scope: Scope, spaces: Spaces) {
        self.effect(Action::Barrier(Barrier::whole(scope, spaces)));
    }

    /// Among all threads of the scope that execute it together.
    pub fn collective(&mut self, kind: CollectiveKind, scope: Scope, operand: Value, ty: Type) -> Value {
        self.emit(Action::Collective(Collective { kind, scope, operand, lanes: None }), &[ty])[0]
    }

    pub fn assume(&mut self, condition: Value) {
        self.effect(Action::Assume(condition));
    }

    /// An assertion that fails.
    pub fn trap(&mut self) {
        let never = self.constant(Type::BOOL, 0);
        self.effect(Action::Assert(never));
    }
}
