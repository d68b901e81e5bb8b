func.func @f(%a: f32) {
  %b = array.mull %a, %a // error: did you mean 'array.mul'
  return
}
// -----
func.func @f(%a: i32) {
  %b = arith.addi %b, %a : i32 // error: %b
  return
}
// -----
func.func @f(%a: i32) {
  %a = arith.constant 1 : i32 // error: %a
  return
}
// -----
func.func @f() {
  %a = arith.constant 300 : i8 // error: 300
  return
}
// -----
func.func @f(%a: tensor<4xf8E5M2>) { // error: f8E5M2
  return
}
// -----
func.func @f() {
  return
^second: // error: several blocks
  return
}
// -----
func.func @f(%a: tensor<99999999999x99999999999xf32>) { // error: too large
  return
}
// -----
func.func @f() {
  %a = arith.constant dense<[1, 2, 3]> : tensor<2xi32> // error: tensor<2xi32>
  return
}
// -----
func.func @f(%a: i32) {
  "other.thing"(%a) : (i32) -> () // error: other.thing
  return
}
// -----
func.func @f(%a: tensor<2xf32>) {
  %b = array.sum %a // error: did you mean 'array.reduce_sum'
  return
}
// -----
func.func @f(%a: tensor<2xf32>) {
  %b = array.mul %a, 2.0 // error: arith.constant
  return
}
// -----
func.func @f(%a: tensor<2x2x2xf32>) {
  %b = array.transpose %a {axes = [0, 2, 1]} // error: no attribute 'axes' (it takes perm)
  return
}
