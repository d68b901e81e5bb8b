func.func @f(%x: memref<4x4xf32>, %a: memref<4x4xf32>, %b: memref<4x4xf32>) {
  %zero = arith.constant 0.0 : f32
  %ta = memref.alloc() : memref<4x4xf32>
  linalg.fill ins(%zero : f32) outs(%ta : memref<4x4xf32>)
  linalg.matmul ins(%x, %a : memref<4x4xf32>, memref<4x4xf32>) outs(%ta : memref<4x4xf32>)
  linalg.exp ins(%ta : memref<4x4xf32>) outs(%ta : memref<4x4xf32>)
  linalg.abs ins(%ta : memref<4x4xf32>) outs(%ta : memref<4x4xf32>)
  linalg.sqrt ins(%ta : memref<4x4xf32>) outs(%ta : memref<4x4xf32>)
  linalg.negf ins(%ta : memref<4x4xf32>) outs(%ta : memref<4x4xf32>)
  linalg.tanh ins(%ta : memref<4x4xf32>) outs(%ta : memref<4x4xf32>)
  linalg.add ins(%x, %ta : memref<4x4xf32>, memref<4x4xf32>) outs(%x : memref<4x4xf32>)
  %tb = memref.alloc() : memref<4x4xf32>
  linalg.fill ins(%zero : f32) outs(%tb : memref<4x4xf32>)
  linalg.matmul ins(%x, %b : memref<4x4xf32>, memref<4x4xf32>) outs(%tb : memref<4x4xf32>)
  linalg.exp ins(%tb : memref<4x4xf32>) outs(%tb : memref<4x4xf32>)
  linalg.abs ins(%tb : memref<4x4xf32>) outs(%tb : memref<4x4xf32>)
  linalg.sqrt ins(%tb : memref<4x4xf32>) outs(%tb : memref<4x4xf32>)
  linalg.negf ins(%tb : memref<4x4xf32>) outs(%tb : memref<4x4xf32>)
  linalg.tanh ins(%tb : memref<4x4xf32>) outs(%tb : memref<4x4xf32>)
  linalg.add ins(%x, %tb : memref<4x4xf32>, memref<4x4xf32>) outs(%x : memref<4x4xf32>)
  return
}
// ----- --outline-layers --canonicalize
func.func private @layer(%a: memref<4x4xf32> {llvm.noalias, weft.readonly}, %x: memref<4x4xf32> {llvm.noalias}) attributes {weft.layer} {
  %zero = arith.constant 0.0 : f32
  %ta = memref.alloc() : memref<4x4xf32>
  linalg.fill ins(%zero : f32) outs(%ta : memref<4x4xf32>)
  linalg.matmul ins(%x, %a : memref<4x4xf32>, memref<4x4xf32>) outs(%ta : memref<4x4xf32>)
  linalg.exp ins(%ta : memref<4x4xf32>) outs(%ta : memref<4x4xf32>)
  linalg.abs ins(%ta : memref<4x4xf32>) outs(%ta : memref<4x4xf32>)
  linalg.sqrt ins(%ta : memref<4x4xf32>) outs(%ta : memref<4x4xf32>)
  linalg.negf ins(%ta : memref<4x4xf32>) outs(%ta : memref<4x4xf32>)
  linalg.tanh ins(%ta : memref<4x4xf32>) outs(%ta : memref<4x4xf32>)
  linalg.add ins(%x, %ta : memref<4x4xf32>, memref<4x4xf32>) outs(%x : memref<4x4xf32>)
  return
}
func.func @f(%x: memref<4x4xf32>, %a: memref<4x4xf32>, %b: memref<4x4xf32>) {
  func.call @layer(%a, %x) : (memref<4x4xf32>, memref<4x4xf32>) -> ()
  func.call @layer(%b, %x) : (memref<4x4xf32>, memref<4x4xf32>) -> ()
  return
}
