// A load is merged or hoisted only where no store can come between.
func.func @f(%m: memref<i32>, %a: i32, %n: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %first = memref.load %m[] : memref<i32>
  %merged = memref.load %m[] : memref<i32>
  scf.for %i = %c0 to %n step %c1 {
    %stays = memref.load %m[] : memref<i32>
    %hoisted = arith.muli %a, %merged : i32
    %sum = arith.addi %stays, %hoisted : i32
    memref.store %sum, %m[] : memref<i32>
  }
  %last = memref.load %m[] : memref<i32>
  return %last : i32
}
// ----- --cse --loop-invariant-code-motion
func.func @f(%m: memref<i32>, %a: i32, %n: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %first = memref.load %m[] : memref<i32>
  %hoisted = arith.muli %a, %first : i32
  scf.for %i = %c0 to %n step %c1 {
    %stays = memref.load %m[] : memref<i32>
    %sum = arith.addi %stays, %hoisted : i32
    memref.store %sum, %m[] : memref<i32>
  }
  %last = memref.load %m[] : memref<i32>
  return %last : i32
}
