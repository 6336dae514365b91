//! The parts of a host function's graph that are the same for every format. See [`HostLog`].

use super::Builder;
use crate::flow::BlockId;
use crate::ir::*;

/// The grid, the block and the bytes of shared memory, each in 64 bits.
pub type Configuration = [Value; LaunchWords::PARAMETERS];

impl Builder {
    pub fn host_input(&mut self, name: &str, ty: Type) -> Value {
        let value = self.compute(Op::Any, &[], ty);
        self.info(value).origin = Some(name.into());
        value
    }

    /// To memory that no other pointer leads to.
    pub fn fresh_pointer(&mut self, name: &str) -> Value {
        let pointer = self.host_input(name, Type::Pointer);
        self.go_on_unless_null(pointer);
        pointer
    }

    pub fn go_on_unless_null(&mut self, pointer: Value) {
        let address = self.convert(pointer, Sign::Unsigned, Type::I64);
        let exists = self.compare_constant(Comparison::NotEqual, address, 0);
        self.go_on_if(exists);
    }

    /// The host ends otherwise.
    pub fn go_on_if(&mut self, condition: Value) {
        let next = self.block();
        let end = self.block();
        self.branch(condition, next, end);
        self.switch_to(next);
    }

    /// The start of a log.
    pub fn log(&mut self, log: HostLog<'_>) -> Value {
        let name = log.buffer_name();
        let known = self.interface().buffers.iter().position(|buffer| buffer.name == name).map(BufferId::new);
        let buffer = known.unwrap_or_else(|| self.add_buffer(Buffer::new(name, Space::Global)));
        self.buffer(buffer)
    }

    /// Goes to `after` if the device refuses the launch.
    pub fn skip_refused_launch(&mut self, configuration: &Configuration, after: BlockId) {
        const MOST: [u64; 6] = [i32::MAX as u64, 65535, 65535, 1024, 1024, 1024];
        let [.., x, y, z, bytes] = *configuration;
        let area = self.binary(BinaryOp::Mul, x, y);
        let threads = self.binary(BinaryOp::Mul, area, z);
        let mut all = self.compare_constant(Comparison::GreaterEqual(Sign::Signed), bytes, 0);
        for (size, most) in configuration.iter().copied().zip(MOST).chain([(threads, 1024)]) {
            for (how, bound) in
                [(Comparison::GreaterEqual(Sign::Signed), 1), (Comparison::LessEqual(Sign::Signed), most)]
            {
                let holds = self.compare_constant(how, size, bound);
                all = self.binary(BinaryOp::And, all, holds);
            }
        }
        let accepted = self.block();
        self.branch(all, accepted, after);
        self.switch_to(accepted);
    }

    pub fn log_launch(&mut self, log: HostLog<'_>, configuration: &Configuration, arguments: Vec<Value>) {
        let log = self.log(log);
        for (index, value) in configuration.iter().copied().chain(arguments).enumerate() {
            let sign = if self.type_of(value) == Type::BOOL { Sign::Unsigned } else { Sign::Signed };
            let address = self.offset_constant(log, 8 * index as u64);
            let word = self.convert(value, sign, Type::I64);
            self.store(address, word);
        }
    }
}
