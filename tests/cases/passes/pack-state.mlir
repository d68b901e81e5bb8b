func.func @f(%total: memref<4xf32> {weft.state = 1}, %calls: index {weft.state = 0}) -> (index, memref<4xf32>) {
  %one = arith.constant 1 : index
  %next = arith.addi %calls, %one : index
  %x = arith.constant 2.0 : f32
  memref.store %x, %total[%one] : memref<4xf32>
  return %next, %total : index, memref<4xf32>
}
// ----- --pack-state --canonicalize
func.func @f(%state: memref<24xi8> {weft.block = "state"}) {
  %c0 = arith.constant 0 : index
  %c16 = arith.constant 16 : index
  %one = arith.constant 1 : index
  %x = arith.constant 2.0 : f32
  %total = memref.view %state[%c0][] : memref<24xi8> to memref<4xf32>
  %stored_calls = memref.view %state[%c16][] : memref<24xi8> to memref<index>
  %calls = memref.load %stored_calls[] : memref<index>
  %next = arith.addi %calls, %one : index
  memref.store %x, %total[%one] : memref<4xf32>
  memref.store %next, %stored_calls[] : memref<index>
  return
}
