func.func @f(%a: memref<4xf32>) {
  linalg.copy {weft.tlies = {sizes = [2]}} ins(%a : memref<4xf32>) outs(%a : memref<4xf32>)  // error: did you mean 'weft.tiles'
  return
}
// -----
func.func @f(%a: memref<4xf32>) {
  linalg.copy {weft.tiles = {sizse = [2]}} ins(%a : memref<4xf32>) outs(%a : memref<4xf32>)  // error: did you mean 'sizes'
  return
}
// -----
func.func @f(%a: memref<4xf32>) {
  linalg.copy {weft.vectors = {lanes = 65}} ins(%a : memref<4xf32>) outs(%a : memref<4xf32>)  // error: from 0 to 64
  return
}
// -----
func.func @f(%a: memref<4xf32> {weft.read_only}) {  // error: did you mean 'weft.readonly'
  return
}
// -----
func.func @f(%a: f64) -> f32 {
  %r = arith.truncf %a toward_zero : f64 to f32  // error: rounding mode
  return %r : f32
}
// -----
func.func @f(%a: memref<4x?xf32, strided<[8, 1]>>) {  // error: dense and row-major
  return
}
// -----
func.func @f(%a: f32) -> f32 {
  %b = "acme.blur"(%a) : (f32) -> f32  // error: 'acme.sharpen': 1 use
  %c = "acme.sharpen"(%b) : (f32) -> f32
  return %c : f32
}
