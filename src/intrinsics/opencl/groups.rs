//! Values that a block or a warp computes together: votes, broadcasts, shuffles, reductions and scans.

use super::ids::{Geometry, all_lanes, lane_mask};
use super::request::{Choice, has_bits, is_set, to_i32};
use super::synchronisation::{Dialect, converge};
use super::{Operand, Request, Row};
use crate::flow::Builder;
use crate::intrinsics::Lowered;
use crate::intrinsics::table::row;
use crate::ir::*;

pub const ROWS: &[Row] = &[
    row(
        "work_group_all sub_group_all sub_group_non_uniform_all GroupAll GroupNonUniformAll SubgroupAllKHR \
         llvm.spv.wave.all",
        "true in all threads of the group",
        |b, r| grouped(b, r, |b, g| g.vote(b, BinaryOp::And)),
    ),
    row(
        "work_group_any sub_group_any sub_group_non_uniform_any GroupAny GroupNonUniformAny SubgroupAnyKHR \
         llvm.spv.wave.any",
        "true in some thread of the group",
        |b, r| grouped(b, r, |b, g| g.vote(b, BinaryOp::Or)),
    ),
    row("sub_group_non_uniform_all_equal GroupNonUniformAllEqual SubgroupAllEqualKHR", "equal in all lanes", |b, r| {
        grouped(b, r, all_equal)
    }),
    row(
        "GroupNonUniformQuadAllKHR GroupNonUniformQuadAnyKHR GroupNonUniformPartition* SwizzleInvocations* \
         WriteInvocationAMD MbcntAMD SubgroupMatrixMultiplyAccumulateINTEL intel_sub_group_*_matrix_mad_k8 \
         intel_sub_group_*_matrix_mad_k16 intel_sub_group_*_matrix_mad_k32",
        "unknown value",
        |b, r| r.unknown(b),
    ),
    row("sub_group_elect GroupNonUniformElect llvm.spv.wave.is.first.lane", "true in the first active lane", |b, r| {
        grouped(b, r, |b, g| {
            let lane = b.builtin(Builtin::Lane);
            let first = g.collect(b, CollectiveKind::First, lane);
            let elected = b.compare(Comparison::Equal, lane, first);
            r.fit(b, &[elected])
        })
    }),
    row(
        "sub_group_broadcast_first GroupNonUniformBroadcastFirst SubgroupFirstInvocationKHR",
        "the first active lane's operand",
        |b, r| grouped(b, r, |b, g| g.each_lane(b, CollectiveKind::First)),
    ),
    row(
        "work_group_broadcast sub_group_broadcast sub_group_non_uniform_broadcast intel_sub_group_broadcast \
         sub_group_shuffle intel_sub_group_shuffle GroupBroadcast GroupNonUniformBroadcast GroupNonUniformShuffle \
         SubgroupReadInvocationKHR SubgroupShuffleINTEL llvm.spv.wave.readlane*",
        "the operand of the given thread",
        |b, r| {
            grouped(b, r, |b, g| {
                let ids: Vec<_> = g.operands.get(1..)?.iter().flat_map(|it| it.lanes.clone()).collect();
                let source = Geometry::declared(b).flatten(b, &ids);
                g.each_lane(b, CollectiveKind::Shuffle(source))
            })
        },
    ),
    row(
        "sub_group_shuffle_xor intel_sub_group_shuffle_xor GroupNonUniformShuffleXor SubgroupShuffleXorINTEL \
         GroupNonUniformQuadSwap",
        "the operand of `lane ^ mask`",
        |b, r| relative(b, r, BinaryOp::Xor),
    ),
    row("sub_group_shuffle_up GroupNonUniformShuffleUp", "the operand of `lane - delta`", |b, r| {
        relative(b, r, BinaryOp::Sub)
    }),
    row("sub_group_shuffle_down GroupNonUniformShuffleDown", "the operand of `lane + delta`", |b, r| {
        relative(b, r, BinaryOp::Add)
    }),
    row("intel_sub_group_shuffle_up SubgroupShuffleUpINTEL", "`lane - delta` in two joined operands", |b, r| {
        grouped(b, r, |b, g| sliding(b, g, BinaryOp::Sub))
    }),
    row("intel_sub_group_shuffle_down SubgroupShuffleDownINTEL", "`lane + delta` in two joined operands", |b, r| {
        grouped(b, r, |b, g| sliding(b, g, BinaryOp::Add))
    }),
    row(
        "sub_group_rotate sub_group_clustered_rotate GroupNonUniformRotateKHR GroupNonUniformQuadBroadcast",
        "the operand of another lane of the cluster or quad",
        |b, r| grouped(b, r, within_cluster),
    ),
    row(
        "sub_group_ballot GroupNonUniformBallot SubgroupBallotKHR llvm.spv.wave.ballot*",
        "one bit per lane",
        |b, r| {
            grouped(b, r, |b, g| {
                let mask = g.ballot(b)?;
                Some(ballot_words(b, mask, r.results))
            })
        },
    ),
    row("llvm.spv.wave.active.countbits", "the number of lanes in which it is true", |b, r| {
        grouped(b, r, |b, g| g.ballot(b).and_then(|mask| count(b, r, UnaryOp::CountOnes, mask)))
    }),
    row(
        "sub_group_inverse_ballot sub_group_ballot_bit_extract GroupNonUniformInverseBallot \
         GroupNonUniformBallotBitExtract",
        "one bit of a ballot",
        |b, r| grouped(b, r, ballot_bit),
    ),
    row(
        "sub_group_ballot_bit_count sub_group_ballot_*_scan GroupNonUniformBallotBitCount",
        "the number of bits of a ballot, in all or up to this lane",
        |b, r| grouped(b, r, ballot_count),
    ),
    row("sub_group_ballot_find_lsb GroupNonUniformBallotFindLSB", "the lowest lane in a ballot", |b, r| {
        grouped(b, r, |b, g| ballot_mask(b, g.operands.first()?).and_then(|it| count(b, r, UnaryOp::TrailingZeros, it)))
    }),
    row("sub_group_ballot_find_msb GroupNonUniformBallotFindMSB", "the highest lane in a ballot", |b, r| {
        grouped(b, r, |b, g| {
            let mask = ballot_mask(b, g.operands.first()?)?;
            let zeros = *count(b, r, UnaryOp::LeadingZeros, mask)?.first()?;
            Some(vec![b.binary_constant(BinaryOp::Xor, zeros, 63)])
        })
    }),
    row(
        "work_group_reduce_* work_group_scan_* sub_group_reduce_* sub_group_scan_* sub_group_non_uniform_* \
         sub_group_clustered_reduce_* intel_sub_group_reduce_* intel_sub_group_scan_* llvm.spv.wave.reduce.* \
         llvm.spv.wave.prefix.* Group*Add Group*Mul Group*Min Group*Max Group*And Group*Or Group*Xor Group*MulKHR \
         Group*AndKHR Group*OrKHR Group*XorKHR Group*NonUniformAMD",
        "reduction or scan over the group; over a cluster, unknown if a lane of it is inactive",
        |b, r| grouped(b, r, fold),
    ),
];

/// A request, less its scope operand.
struct Group<'a> {
    request: &'a Request<'a>,
    scope: Scope,
    operands: &'a [Operand],
}

/// Finds the scope, and demands convergence of the operations that the whole group must reach.
fn grouped(b: &mut Builder, r: &Request<'_>, emit: impl Fn(&mut Builder, &Group<'_>) -> Lowered) -> Lowered {
    let name = &*r.name;
    let (scope, operands) = if name.starts_with("Group") {
        (Dialect::Spirv.scope(b, r.scalar(0)?), &r.operands[1..])
    } else {
        (Choice::fixed(if name.starts_with("work_") { Scope::Block } else { Scope::Warp }), &r.operands[..])
    };
    let needs_all = match name.split_once("_group_") {
        Some((_, rest)) => {
            matches!(rest, "all" | "any" | "broadcast") || rest.starts_with("reduce_") || rest.starts_with("scan_")
        }
        None => name.starts_with("Group") && !name.contains("NonUniform"),
    };
    scope.emit(b, r.results, &mut |b, scope| {
        if needs_all {
            converge(b, scope);
        }
        emit(b, &Group { request: r, scope, operands })
    })
}

impl Group<'_> {
    fn collect(&self, b: &mut Builder, kind: CollectiveKind, operand: Value) -> Value {
        let ty = if kind == CollectiveKind::Ballot { Type::I64 } else { b.type_of(operand) };
        b.collective(kind, self.scope, operand, ty)
    }

    fn each_lane(&self, b: &mut Builder, kind: CollectiveKind) -> Lowered {
        Some(self.operands.first()?.lanes.iter().map(|&lane| self.collect(b, kind, lane)).collect())
    }

    fn index(&self, b: &mut Builder, position: usize) -> Option<Value> {
        Some(to_i32(b, self.operands.get(position)?.scalar()?))
    }

    fn predicate(&self, b: &mut Builder) -> Option<Value> {
        Some(is_set(b, self.operands.first()?.scalar()?))
    }

    fn vote(&self, b: &mut Builder, op: BinaryOp) -> Lowered {
        let holds = self.predicate(b)?;
        let outcome = self.collect(b, CollectiveKind::Reduce(Combine::Integer(op)), holds);
        self.request.fit(b, &[outcome])
    }

    fn ballot(&self, b: &mut Builder) -> Option<Value> {
        let holds = self.predicate(b)?;
        Some(self.collect(b, CollectiveKind::Ballot, holds))
    }

    /// SPIR-V's `GroupOperation`, which other spellings have in the name, and the operands after it.
    fn operation(&self, b: &Builder) -> Option<(Extent, &[Operand])> {
        const EXTENTS: [Extent; 3] = [Extent::All, Extent::Inclusive, Extent::Exclusive];
        if self.request.is_instruction() {
            let (code, rest) = self.operands.split_first()?;
            return Some((*EXTENTS.get(b.constant_of(code.scalar()?)? as usize).unwrap_or(&Extent::Cluster), rest));
        }
        let words = [
            ("inclusive", Extent::Inclusive),
            ("exclusive", Extent::Exclusive),
            ("prefix", Extent::Exclusive),
            ("clustered", Extent::Cluster),
        ];
        let named = words.iter().find(|(word, _)| self.request.name.contains(word));
        Some((named.map_or(Extent::All, |&(_, extent)| extent), self.operands))
    }
}

/// Which threads' operands are combined.
#[derive(Clone, Copy)]
enum Extent {
    All,
    Inclusive,
    Exclusive,
    Cluster,
}

fn all_equal(b: &mut Builder, g: &Group<'_>) -> Lowered {
    let operand = g.operands.first()?;
    let equal = if operand.is_float {
        Op::Float(FloatOp::Compare(FloatCompare::named("oeq")?))
    } else {
        Op::Compare(Comparison::Equal)
    };
    let mut agrees = b.constant(Type::BOOL, 1);
    for &lane in &operand.lanes {
        let first = g.collect(b, CollectiveKind::First, lane);
        let same = b.compute(equal.clone(), &[lane, first], Type::BOOL);
        agrees = b.binary(BinaryOp::And, agrees, same);
    }
    let outcome = g.collect(b, CollectiveKind::Reduce(Combine::Integer(BinaryOp::And)), agrees);
    g.request.fit(b, &[outcome])
}

fn relative(b: &mut Builder, r: &Request<'_>, op: BinaryOp) -> Lowered {
    grouped(b, r, |b, g| {
        let lane = b.builtin(Builtin::Lane);
        let mut distance = g.index(b, 1)?;
        if r.name.ends_with("QuadSwap") {
            distance = b.binary_constant(BinaryOp::Add, distance, 1);
        }
        let source = b.binary(op, lane, distance);
        g.each_lane(b, CollectiveKind::Shuffle(source))
    })
}

/// A lane past either end of the warp reads the neighbouring operand.
fn sliding(b: &mut Builder, g: &Group<'_>, op: BinaryOp) -> Lowered {
    let [first, second, _] = g.operands else { return None };
    let (current, neighbour) = if op == BinaryOp::Add { (first, second) } else { (second, first) };
    let lane = b.builtin(Builtin::Lane);
    let width = b.builtin(Builtin::WarpSize);
    let delta = g.index(b, 2)?;
    let source = b.binary(op, lane, delta);
    let inside = b.compare(Comparison::Less(Sign::Unsigned), source, width);
    let wrapped = b.binary(if op == BinaryOp::Add { BinaryOp::Sub } else { BinaryOp::Add }, source, width);
    let pick = |(&current, &neighbour)| {
        let near = g.collect(b, CollectiveKind::Shuffle(source), current);
        let far = g.collect(b, CollectiveKind::Shuffle(wrapped), neighbour);
        b.select(inside, near, far)
    };
    Some(current.lanes.iter().zip(&neighbour.lanes).map(pick).collect())
}

fn within_cluster(b: &mut Builder, g: &Group<'_>) -> Lowered {
    let lane = b.builtin(Builtin::Lane);
    let given = g.index(b, 1)?;
    let (size, place) = if g.request.name.contains("Quad") {
        (b.constant(Type::I32, 4), given)
    } else {
        (g.index(b, 2).unwrap_or_else(|| b.builtin(Builtin::WarpSize)), b.binary(BinaryOp::Add, lane, given))
    };
    let [own, other] = [lane, place].map(|it| b.binary(BinaryOp::Rem(Sign::Unsigned), it, size));
    let start = b.binary(BinaryOp::Sub, lane, own);
    let source = b.binary(BinaryOp::Add, start, other);
    g.each_lane(b, CollectiveKind::Shuffle(source))
}

/// Spreads an `i64` mask over results of these types, lowest bits first.
pub fn ballot_words(b: &mut Builder, mask: Value, types: &[Type]) -> Vec<Value> {
    let word = |(index, &ty): (usize, &Type)| match index as u64 * u64::from(ty.bits()) {
        0 => b.convert(mask, Sign::Unsigned, ty),
        shift @ ..64 => {
            let high = b.binary_constant(BinaryOp::ShiftRight(Sign::Unsigned), mask, shift);
            b.convert(high, Sign::Unsigned, ty)
        }
        _ => b.constant(ty, 0),
    };
    types.iter().enumerate().map(word).collect()
}

/// The bits of a ballot that stand for lanes, as an `i64`.
fn ballot_mask(b: &mut Builder, ballot: &Operand) -> Option<Value> {
    let &[low, high, _, _] = &ballot.lanes[..] else { return None };
    let [low, high] = [low, high].map(|word| b.convert(word, Sign::Unsigned, Type::I64));
    let high = b.binary_constant(BinaryOp::ShiftLeft, high, 32);
    let mask = b.binary(BinaryOp::Or, high, low);
    let lanes = all_lanes(b);
    Some(b.binary(BinaryOp::And, mask, lanes))
}

fn count(b: &mut Builder, r: &Request<'_>, op: UnaryOp, mask: Value) -> Lowered {
    let number = b.compute(Op::Unary(op), &[mask], Type::I64);
    r.fit(b, &[number])
}

fn ballot_bit(b: &mut Builder, g: &Group<'_>) -> Lowered {
    let mask = ballot_mask(b, g.operands.first()?)?;
    let lane = g.index(b, 1).unwrap_or_else(|| b.builtin(Builtin::Lane));
    let lane = b.convert(lane, Sign::Unsigned, Type::I64);
    let shifted = b.binary(BinaryOp::ShiftRight(Sign::Unsigned), mask, lane);
    let bit = has_bits(b, shifted, 1);
    g.request.fit(b, &[bit])
}

fn ballot_count(b: &mut Builder, g: &Group<'_>) -> Lowered {
    let (extent, operands) = g.operation(b)?;
    let mask = ballot_mask(b, operands.first()?)?;
    let counted = match extent {
        Extent::All => all_lanes(b),
        Extent::Inclusive => lane_mask(b, Comparison::LessEqual(Sign::Unsigned)),
        Extent::Exclusive => lane_mask(b, Comparison::Less(Sign::Unsigned)),
        Extent::Cluster => return None,
    };
    let mask = b.binary(BinaryOp::And, mask, counted);
    count(b, g.request, UnaryOp::CountOnes, mask)
}

fn fold(b: &mut Builder, g: &Group<'_>) -> Lowered {
    let (extent, operands) = g.operation(b)?;
    let operand = operands.first()?;
    let r = g.request;
    let combine = combination(r, operand)?;
    let is_logical = r.name.contains("ogical");
    let mut results = Vec::new();
    for &lane in &operand.lanes {
        let lane = if is_logical { is_set(b, lane) } else { lane };
        let kind = match extent {
            Extent::All => CollectiveKind::Reduce(combine),
            Extent::Inclusive => CollectiveKind::Scan(combine),
            Extent::Exclusive => CollectiveKind::ScanBefore(combine, identity(b, combine, b.type_of(lane))?),
            Extent::Cluster => {
                let size = operands.get(1).and_then(Operand::scalar).and_then(|size| b.constant_of(size));
                let Some(size) = size.filter(|&size| size.is_power_of_two() && size <= 64) else { return r.unknown(b) };
                results.push(fold_cluster(b, g, combine, lane, size));
                continue;
            }
        };
        results.push(g.collect(b, kind, lane));
    }
    r.fit(b, &results)
}

/// Each step joins the results of two halves.
fn fold_cluster(b: &mut Builder, g: &Group<'_>, combine: Combine, operand: Value, size: u64) -> Value {
    let op = match combine {
        Combine::Integer(op) => Op::Binary(op, Flags::NONE),
        Combine::Float(op) => Op::Float(op),
    };
    let lane = b.builtin(Builtin::Lane);
    (0..size.ilog2()).fold(operand, |own, step| {
        let partner = b.binary_constant(BinaryOp::Xor, lane, 1 << step);
        let other = g.collect(b, CollectiveKind::Shuffle(partner), own);
        b.compute(op.clone(), &[own, other], b.type_of(own))
    })
}

fn combination(r: &Request<'_>, operand: &Operand) -> Option<Combine> {
    let name = r.name.to_lowercase().replace("uniform", "").replace("group", "");
    let sign = match name.strip_prefix("llvm.spv.wave.reduce.") {
        Some(operation) => Some(if operation.starts_with('u') { Sign::Unsigned } else { Sign::Signed }),
        None => r.named_sign().or(operand.sign()),
    };
    let operations: [(&[&str], _, _); 7] = [
        (&["add", "sum"], Some(BinaryOp::Add), Some(FloatOp::Add)),
        (&["mul", "product"], Some(BinaryOp::Mul), Some(FloatOp::Mul)),
        (&["min"], sign.map(BinaryOp::Min), Some(FloatOp::Min)),
        (&["max"], sign.map(BinaryOp::Max), Some(FloatOp::Max)),
        (&["and"], Some(BinaryOp::And), None),
        (&["xor"], Some(BinaryOp::Xor), None),
        (&["or"], Some(BinaryOp::Or), None),
    ];
    let name = name.trim_start_matches("work_");
    let (_, integer, float) = operations.into_iter().find(|(words, ..)| words.iter().any(|it| name.contains(it)))?;
    if operand.is_float { float.map(Combine::Float) } else { integer.map(Combine::Integer) }
}

fn identity(b: &mut Builder, combine: Combine, ty: Type) -> Option<Value> {
    let float = |value| FloatOp::encode(value, ty.bits());
    let bits = match combine {
        Combine::Integer(BinaryOp::Mul) => 1,
        Combine::Integer(BinaryOp::And | BinaryOp::Min(Sign::Unsigned)) => u64::MAX,
        Combine::Integer(BinaryOp::Min(Sign::Signed)) => mask(ty.bits()) >> 1,
        Combine::Integer(BinaryOp::Max(Sign::Signed)) => 1 << (ty.bits() - 1),
        Combine::Float(FloatOp::Mul) => float(1.0)?,
        Combine::Float(FloatOp::Min) => float(f64::INFINITY)?,
        Combine::Float(FloatOp::Max) => float(f64::NEG_INFINITY)?,
        _ => 0,
    };
    Some(b.constant(ty, bits))
}
