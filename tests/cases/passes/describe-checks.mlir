func.func @f(%x: tensor<?xf32> {onnx.name = "image"}, %y: tensor<?xf32> {onnx.name = "mask"}) {
  %c0 = arith.constant 0 : index
  %m = tensor.dim %x, %c0 : tensor<?xf32>
  %n = tensor.dim %y, %c0 : tensor<?xf32>
  %same = arith.cmpi eq, %m, %n : index
  weft.check %same, "the lengths differ"()
  return
}
// ----- --describe-checks
func.func @f(%x: tensor<?xf32> {onnx.name = "image"}, %y: tensor<?xf32> {onnx.name = "mask"}) {
  %c0 = arith.constant 0 : index
  %m = tensor.dim %x, %c0 : tensor<?xf32>
  %n = tensor.dim %y, %c0 : tensor<?xf32>
  %same = arith.cmpi eq, %m, %n : index
  weft.check %same, "the lengths differ; axis 0 of the input 'image' is {}, axis 0 of the input 'mask' is {}"(%m, %n)
  return
}
