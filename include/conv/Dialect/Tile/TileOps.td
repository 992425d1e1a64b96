//===- TileOps.td - The parts of a fast kernel -------------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef CONV_DIALECT_TILE_TILEOPS_TD
#define CONV_DIALECT_TILE_TILEOPS_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"
include "mlir/IR/BuiltinAttributes.td"
include "mlir/Interfaces/ControlFlowInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Tile_Dialect : Dialect {
  let name = "tile";
  let cppNamespace = "::mlir::conv::tile";
  let summary = "Views, copies, products and pipelined loops inside a kernel";
  let description = [{
    A *tile* is a `vector` that one lane holds in registers. A *view* says where
    each element of a tile lies in memory, and whether it exists. Lane layouts,
    padding, windows, merged axes and tails are thus all one affine map and one
    integer set, from which the back end derives access widths and masks.
  }];
  let dependentDialects = ["::mlir::affine::AffineDialect",
                           "::mlir::arith::ArithDialect",
                           "::mlir::scf::SCFDialect"];
  let useDefaultTypePrinterParser = 1;
}

def Tile_BufferType : TypeDef<Tile_Dialect, "Buffer"> {
  let mnemonic = "buffer";
  let summary = "A flat array in global memory or LDS";
  let parameters = (ins "Type":$elementType);
  let assemblyFormat = "`<` $elementType `>`";
}

def Tile_ViewType : TypeDef<Tile_Dialect, "View"> {
  let mnemonic = "view";
  let summary = "The places in a buffer of a tile's elements";
  let parameters = (ins "VectorType":$tile);
  let assemblyFormat = "`<` $tile `>`";
}

def Tile_Tile : FixedVectorOfAnyRank<[AnySignlessInteger, AnyFloat]>;

class Tile_Op<string mnemonic, list<Trait> traits = []>
    : Op<Tile_Dialect, mnemonic, traits>;

class Tile_Matches<string view, string tile> : TypesMatchWith<
    "the view has the tile's shape and element type", tile, view,
    "ViewType::get($_ctxt, cast<VectorType>($_self))">;

def Tile_GlobalOp : Tile_Op<"global", [Pure]> {
  let summary = "A buffer inside a kernel argument";
  let description = [{
    The buffer starts `offset` bytes after the memref's aligned pointer, on a
    multiple of `alignment`. `read_only` promises that the kernel does not write
    those bytes.
  }];
  let arguments = (ins AnyMemRef:$memref, Index:$offset,
                       ConfinedAttr<I64Attr, [IntPositivePowerOf2]>:$alignment,
                       UnitAttr:$read_only);
  let results = (outs Tile_BufferType:$buffer);
  let assemblyFormat = [{
    $memref `[` $offset `]` attr-dict `:` type($memref) `to` qualified(type($buffer))
  }];
}

def Tile_LdsOp : Tile_Op<"lds", [Pure]> {
  let summary = "A buffer in the workgroup's LDS";
  let description = [{
    The buffer starts at byte `offset` of the kernel's `tile.lds_bytes`. With a
    `swizzle` of n, bits 7 to 6 + n of each byte address are XORed into bits 4 to
    3 + n, which spreads a column of 16-byte pieces over the banks.
  }];
  let arguments = (ins ConfinedAttr<I64Attr, [IntNonNegative]>:$offset,
                       ConfinedAttr<I64Attr, [IntNonNegative, IntMaxValue<3>]>:$swizzle);
  let results = (outs Tile_BufferType:$buffer);
  let assemblyFormat = "$offset `swizzle` $swizzle attr-dict `:` qualified(type($buffer))";
}

def Tile_ViewOp : Tile_Op<"view", [Pure]> {
  let summary = "Places a tile in a buffer";
  let description = [{
    The dimensions of `offset` and `valid` are the tile's; their symbols are the
    operands. An element outside `valid` is never touched in memory.

    ```mlir
    %row = tile.view %x[%lane] at (d0)[s0] -> (s0 * 4 + d0)
        where affine_set<(d0)[s0] : (99 - s0 * 4 - d0 >= 0)> : ...
    ```
  }];
  let arguments = (ins Tile_BufferType:$buffer, Variadic<Index>:$symbols,
                       AffineMapAttr:$offset, Builtin_IntegerSetAttr:$valid);
  let results = (outs Tile_ViewType:$view);
  let assemblyFormat = [{
    $buffer `[` $symbols `]` `at` $offset `where` $valid attr-dict
    `:` qualified(type($buffer)) `to` qualified(type($view))
  }];
  let hasVerifier = 1;
}

def Tile_LoadOp : Tile_Op<"load", [MemoryEffects<[MemRead]>, Tile_Matches<"view", "tile">]> {
  let summary = "Reads a view into registers";
  let description = [{ An element that is not valid reads as `fill`, or as zero. }];
  let arguments = (ins Tile_ViewType:$view, Optional<AnySignlessInteger>:$fill);
  let results = (outs Tile_Tile:$tile);
  let assemblyFormat = "$view (`fill` $fill^ `:` type($fill))? attr-dict `->` type($tile)";
  let hasVerifier = 1;
}

def Tile_StoreOp : Tile_Op<"store", [MemoryEffects<[MemWrite]>, Tile_Matches<"view", "tile">]> {
  let summary = "Writes the valid elements of a tile";
  let arguments = (ins Tile_Tile:$tile, Tile_ViewType:$view);
  let assemblyFormat = "$tile `,` $view attr-dict `:` type($tile)";
}

def Tile_CopyOp : Tile_Op<"copy", [MemoryEffects<[MemRead, MemWrite]>, SameTypeOperands]> {
  let summary = "Starts a copy from global memory to LDS";
  let description = [{
    Elements that are not valid in the source arrive as zero. The copy is done
    only after `tile.sync wait_copies`.
  }];
  let arguments = (ins Tile_ViewType:$source, Tile_ViewType:$destination);
  let assemblyFormat = "$source `to` $destination attr-dict `:` qualified(type($source))";
}

def Tile_MmaOp : Tile_Op<"mma", [Pure, AllTypesMatch<["sums", "result"]>]> {
  let summary = "Multiplies fragments with one of the target's product instructions";
  let description = [{
    `product` is a position in the target's list. `lhs` and `rhs` have the shape
    batch x tiles x rows of a lane x depth, and `sums` has batch x lhs tiles x
    rhs tiles x accumulators of a lane. `Fragment` gives the lane layouts.

    For a unit that reads LDS itself, `lhs` and `rhs` are views, shared by its
    lanes, of batch x tiles x rows x depth. Its sums are ready only after
    `tile.await`.
  }];
  let arguments = (ins AnyTypeOf<[Tile_Tile, Tile_ViewType]>:$lhs,
                       AnyTypeOf<[Tile_Tile, Tile_ViewType]>:$rhs, Tile_Tile:$sums,
                       ConfinedAttr<I64Attr, [IntNonNegative]>:$product);
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = [{
    $product $lhs `,` $rhs `into` $sums attr-dict `:` type($lhs) `,` type($rhs) `into` type($sums)
  }];
  let extraClassDeclaration = [{
    bool readsLds() { return isa<ViewType>(getLhs().getType()); }
  }];
  let hasVerifier = 1;
}

def Tile_ContractOp : Tile_Op<"contract", [Pure, AllTypesMatch<["sums", "result"]>]> {
  let summary = "Multiplies and adds within one lane";
  let description = [{
    For each point of `extents`, adds a product to one of the sums. The three
    `maps` pick the elements, and may slide a window. Operands are widened to the
    type of the sums. A product is left out if an operand is known not to be valid.

    Products of f16 that are neighbours along the axis `paired`, and add to one
    sum, become one dot instruction if the target has it.
  }];
  let arguments = (ins Tile_Tile:$lhs, Tile_Tile:$rhs, Tile_Tile:$sums,
                       DenseI64ArrayAttr:$extents, AffineMapArrayAttr:$maps,
                       OptionalAttr<I64Attr>:$paired);
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = [{
    $lhs `,` $rhs `into` $sums `over` $extents $maps attr-dict
    `:` type($lhs) `,` type($rhs) `into` type($sums)
  }];
  let hasVerifier = 1;
}

def Tile_TransformOp : Tile_Op<"transform", [Pure]> {
  let summary = "Applies a constant matrix along one axis of a tile";
  let description = [{
    `matrix` has a row for each position of the result along `axis`. A row of
    ones sums the axis. For integers the entries must be 0, 1 or -1.
  }];
  let arguments = (ins Tile_Tile:$source, I64Attr:$axis, DenseF64ArrayAttr:$matrix);
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = [{
    $source `along` $axis `by` $matrix attr-dict `:` type($source) `to` type($result)
  }];
  let hasVerifier = 1;
}

def Tile_MapOp : Tile_Op<"map", [RecursiveMemoryEffects, SameOperandsAndResultShape,
                                 SingleBlockImplicitTerminator<"YieldOp">]> {
  let summary = "Applies scalar code to each element of some tiles";
  let arguments = (ins Variadic<Tile_Tile>:$inputs);
  let results = (outs Variadic<Tile_Tile>:$results);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "$inputs attr-dict `:` functional-type($inputs, $results) $region";
  let hasRegionVerifier = 1;
}

def Tile_LoopOp : Tile_Op<"loop", [RecursiveMemoryEffects]> {
  let summary = "A reduction loop, before its steps are overlapped";
  let description = [{
    Each step runs three regions, which all take its number. `fetch` yields tiles
    that it loaded. `stage` takes those, and fills one of `stages` LDS slots.
    `compute` takes the sums, which start as zeros, and yields the new ones. A
    loop with no stages has only `compute`.

    The tiles of `prefetch` steps are in flight at a time; `steps` and `block`
    are multiples of it. `fetch` and `stage` also run for up to `stages` +
    `prefetch` steps past the last, so their views must hold for those.
    With a `block`, the sums of each so many
    steps are formed apart and then added, which keeps rounding errors small.
    `max_steps` bounds a number of steps that is not constant.
  }];
  let arguments = (ins Index:$steps, ConfinedAttr<I64Attr, [IntNonNegative]>:$max_steps,
                       ConfinedAttr<I64Attr, [IntNonNegative, IntMaxValue<16>]>:$stages,
                       ConfinedAttr<I64Attr, [IntNonNegative]>:$block, UnitAttr:$unroll,
                       DefaultValuedAttr<ConfinedAttr<I64Attr, [IntPositive, IntMaxValue<8>]>,
                                         "1">:$prefetch);
  let results = (outs Variadic<Tile_Tile>:$sums);
  let regions = (region MaxSizedRegion<1>:$fetch, MaxSizedRegion<1>:$stage,
                        SizedRegion<1>:$compute);
  let assemblyFormat = [{
    $steps attr-dict (`:` type($sums)^)? `fetch` $fetch `stage` $stage `compute` $compute
  }];
  let hasRegionVerifier = 1;
}

def Tile_RetryOp : Tile_Op<"retry", [AllTypesMatch<["sums", "result"]>]> {
  let summary = "Forms sums again if any lane's are not finite";
  let description = [{
    Gives `sums`, unless some element in the workgroup is infinite or NaN; then
    all its lanes run the region, and this gives what that yields. It overwrites
    the first word of LDS, between barriers of its own.
  }];
  let arguments = (ins FixedVectorOfAnyRank<[F32]>:$sums);
  let results = (outs Tile_Tile:$result);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "$sums attr-dict `:` type($sums) $region";
  let hasRegionVerifier = 1;
}

def Tile_YieldOp : Tile_Op<"yield", [Pure, ReturnLike, Terminator,
                                     ParentOneOf<["MapOp", "LoopOp", "RetryOp"]>]> {
  let summary = "Ends a region with its values";
  let arguments = (ins Variadic<AnyType>:$values);
  let builders = [OpBuilder<(ins), [{ build($_builder, $_state, ValueRange()); }]>];
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

def Tile_BoundOp : Tile_Op<"bound", [Pure]> {
  let summary = "An index of which only its range, from 0 to `max`, is known";
  let description = [{
    Every instance of a loop's region sees its step through this op, so that all
    of them load in the same pieces and their registers match.
  }];
  let arguments = (ins Index:$value, ConfinedAttr<I64Attr, [IntNonNegative]>:$max);
  let results = (outs Index:$result);
  let assemblyFormat = "$value `to` $max attr-dict";
}

def Tile_ReciprocalOp : Tile_Op<"reciprocal"> {
  let summary = "Lets later divisions by a size of the launch be multiplications";
  let description = [{
    Promises that `high` * 2^31 + `low` is (2^62 - 1) floordiv `divisor`, or
    floordiv 1 if that is zero. Both parts are arguments of the kernel.
  }];
  let arguments = (ins Index:$divisor, I32:$high, I32:$low);
  let assemblyFormat = "$divisor `is` $high `,` $low attr-dict";
}

def Tile_Sync : I32EnumAttr<"Sync", "a point of order", [
    I32EnumAttrCase<"Barrier", 0, "barrier">,
    I32EnumAttrCase<"CommitCopies", 1, "commit_copies">,
    I32EnumAttrCase<"WaitCopies", 2, "wait_copies">,
    I32EnumAttrCase<"Publish", 3, "publish">,
    I32EnumAttrCase<"BeginProducts", 4, "begin_products">,
    I32EnumAttrCase<"CommitProducts", 5, "commit_products">,
    I32EnumAttrCase<"WaitProducts", 6, "wait_products">,
    I32EnumAttrCase<"Overlap", 7, "overlap">]> {
  let cppNamespace = "::mlir::conv::tile";
}

def Tile_SyncOp : Tile_Op<"sync"> {
  let summary = "Orders memory accesses and asynchronous work";
  let description = [{
    | kind | effect |
    | --- | --- |
    | `barrier` | Waits for the workgroup and its LDS accesses, but not for global loads. |
    | `commit_copies`, `commit_products` | Closes a group of asynchronous ops. |
    | `wait_copies`, `wait_products` | Waits until at most `pending` groups are left. |
    | `publish` | Shows this lane's LDS writes to a unit that reads LDS itself. |
    | `begin_products` | Hands the sums to such a unit. |
    | `overlap` | The accesses since the last barrier touch nothing that the reads up to the next one do, and should be spread among the products there. |
  }];
  let arguments = (ins Tile_Sync:$kind, DefaultValuedAttr<I64Attr, "0">:$pending);
  let assemblyFormat = "$kind attr-dict";
}

def Tile_AwaitOp : Tile_Op<"await", [AllTypesMatch<["sums", "result"]>]> {
  let summary = "Sums that may not be read, or made, on the other side of a `tile.sync`";
  let arguments = (ins Tile_Tile:$sums);
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = "$sums attr-dict `:` type($sums)";
}

#endif // CONV_DIALECT_TILE_TILEOPS_TD
