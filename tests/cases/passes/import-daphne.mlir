// A sparse matrix stays as it is.
func.func @main(%dense: !daphne.Matrix<2x2xf64:sp[1.0]>, %sparse: !daphne.Matrix<2x2xf64:rep[sparse]>) {
  %two = "daphne.constant"() {value = 2 : si64} : () -> si64
  %twice = "daphne.ewMul"(%dense, %two) : (!daphne.Matrix<2x2xf64:sp[1.0]>, si64) -> !daphne.Matrix<2x2xf64>
  %sum = "daphne.ewAdd"(%twice, %sparse) : (!daphne.Matrix<2x2xf64>, !daphne.Matrix<2x2xf64:rep[sparse]>) -> !daphne.Matrix<2x2xf64>
  "daphne.return"() : () -> ()
}
// ----- --import-daphne
func.func @main(%dense: tensor<2x2xf64>, %sparse: !daphne.Matrix<2x2xf64:rep[sparse]>) {
  %two = arith.constant 2 : si64
  %0 = array.cast %two : f64
  %twice = array.mul %dense, %0 : tensor<2x2xf64>
  %twice_1 = builtin.unrealized_conversion_cast %twice : tensor<2x2xf64> to !daphne.Matrix<2x2xf64>
  %sum = "daphne.ewAdd"(%twice_1, %sparse) : (!daphne.Matrix<2x2xf64>, !daphne.Matrix<2x2xf64:rep[sparse]>) -> !daphne.Matrix<2x2xf64>
  return
}
