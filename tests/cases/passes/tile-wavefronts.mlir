func.func @f(%a: memref<12x20xf32>) {
  %c1 = arith.constant 1 : index
  %c12 = arith.constant 12 : index
  %c20 = arith.constant 20 : index
  scf.for %i = %c1 to %c12 step %c1 {
    scf.for %j = %c1 to %c20 step %c1 {
      %up = arith.subi %i, %c1 : index
      %back = arith.subi %j, %c1 : index
      %above = memref.load %a[%up, %j] : memref<12x20xf32>
      %before = memref.load %a[%i, %back] : memref<12x20xf32>
      %sum = arith.addf %above, %before : f32
      memref.store %sum, %a[%i, %j] : memref<12x20xf32>
    }
  }
  return
}
// ----- --tile-wavefronts="tile-sizes=4,8" --canonicalize
func.func @f(%a: memref<12x20xf32>) {
  %c1 = arith.constant 1 : index
  %c0 = arith.constant 0 : index
  %c6 = arith.constant 6 : index
  %c4 = arith.constant 4 : index
  scf.for %wave = %c0 to %c6 step %c1 {
    %first_block = affine.max affine_map<()[s0] -> (0, (s0 * 8 - 23) floordiv 12 + 1)>()[%wave]
    %end_block = affine.min affine_map<()[s0] -> (3, (s0 * 8 + 8) ceildiv 12)>()[%wave]
    linalg.tiled_loop (%block) = (%first_block) to (%end_block) step (%c1) distribution["thread"] {
      %left = affine.apply affine_map<()[s0, s1] -> (s0 * 8 - s1 * 8)>()[%wave, %block] {weft.variable}
      %bottom = affine.min affine_map<()[s0] -> (11, s0 * 4 + 4)>()[%block]
      %0 = affine.apply affine_map<()[s0] -> (s0 * 4)>()[%block]
      scf.for %top = %0 to %bottom step %c4 {
        %end = affine.min affine_map<()[s0, s1] -> (s0, s1 + 4)>()[%bottom, %top]
        %first_diagonal = affine.max affine_map<()[s0, s1] -> (s0, s1)>()[%left, %top]
        %end_diagonal = affine.min affine_map<()[s0, s1] -> (s0 + 8, s1 + 18)>()[%left, %end]
        %1 = affine.apply affine_map<()[s0] -> (s0 + 4)>()[%top]
        %is_whole = arith.cmpi eq, %end, %1 : index
        %last_start = affine.min affine_map<()[s0, s1] -> (s0, s1 - 1)>()[%end_diagonal, %end]
        %filled = affine.max affine_map<()[s0, s1] -> (s0, s1)>()[%first_diagonal, %last_start]
        %first_end = affine.min affine_map<()[s0, s1] -> (s0, s1 + 19)>()[%end_diagonal, %top]
        %steady_end = affine.max affine_map<()[s0, s1] -> (s0, s1)>()[%filled, %first_end]
        %draining = arith.select %is_whole, %steady_end, %filled : index
        scf.for %diagonal = %first_diagonal to %filled step %c1 {
          %first_row = affine.max affine_map<()[s0, s1] -> (s0, s1 - 18)>()[%top, %diagonal]
          %end_row = affine.min affine_map<()[s0, s1] -> (s0, s1 + 1)>()[%end, %diagonal]
          scf.for %row = %first_row to %end_row step %c1 {
            %i = affine.apply affine_map<()[s0] -> (s0 + 1)>()[%row] {weft.variable}
            %j = affine.apply affine_map<()[s0, s1] -> (s0 - s1 + 1)>()[%diagonal, %row] {weft.variable}
            %up = arith.subi %i, %c1 : index
            %back = arith.subi %j, %c1 : index
            %above = memref.load %a[%up, %j] : memref<12x20xf32>
            %before = memref.load %a[%i, %back] : memref<12x20xf32>
            %sum = arith.addf %above, %before : f32
            memref.store %sum, %a[%i, %j] : memref<12x20xf32>
          }
        }
        scf.for %diagonal = %filled to %draining step %c1 {
          scf.for %row = %c0 to %c4 step %c1 {
            %i = affine.apply affine_map<()[s0, s1] -> (s0 + s1 + 1)>()[%top, %row] {weft.variable}
            %j = affine.apply affine_map<()[s0, s1, s2] -> (-s0 + s1 - s2 + 1)>()[%top, %diagonal, %row] {weft.variable}
            %up = arith.subi %i, %c1 : index
            %back = arith.subi %j, %c1 : index
            %above = memref.load %a[%up, %j] : memref<12x20xf32>
            %before = memref.load %a[%i, %back] : memref<12x20xf32>
            %sum = arith.addf %above, %before : f32
            memref.store %sum, %a[%i, %j] : memref<12x20xf32>
          } {weft.unroll = 4}
        }
        scf.for %diagonal = %draining to %end_diagonal step %c1 {
          %first_row = affine.max affine_map<()[s0, s1] -> (s0, s1 - 18)>()[%top, %diagonal]
          %end_row = affine.min affine_map<()[s0, s1] -> (s0, s1 + 1)>()[%end, %diagonal]
          scf.for %row = %first_row to %end_row step %c1 {
            %i = affine.apply affine_map<()[s0] -> (s0 + 1)>()[%row] {weft.variable}
            %j = affine.apply affine_map<()[s0, s1] -> (s0 - s1 + 1)>()[%diagonal, %row] {weft.variable}
            %up = arith.subi %i, %c1 : index
            %back = arith.subi %j, %c1 : index
            %above = memref.load %a[%up, %j] : memref<12x20xf32>
            %before = memref.load %a[%i, %back] : memref<12x20xf32>
            %sum = arith.addf %above, %before : f32
            memref.store %sum, %a[%i, %j] : memref<12x20xf32>
          }
        }
      }
      linalg.yield
    } {weft.skew = [1, 4, 8]}
  } {weft.note = "wavefronts of skewed tiles of 4 x 8"}
  return
}
