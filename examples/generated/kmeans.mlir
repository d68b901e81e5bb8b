// One step of k-means: each point joins its nearest centre, and each centre moves to the mean of its points.
func.func @kmeans_step(%points: tensor<?x?xf32>, %centres: tensor<?x?xf32>) -> (tensor<?x?xf32>, tensor<?xi64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %one = arith.constant 1.0 : f32
  %n = tensor.dim %points, %c0 : tensor<?x?xf32>
  %k = tensor.dim %centres, %c0 : tensor<?x?xf32>
  %features = tensor.dim %points, %c1 : tensor<?x?xf32>
  %each = array.reshape %points, %n, %features : tensor<?x1x?xf32>
  %offsets = array.sub %each, %centres
  %distances = array.einsum %offsets, %offsets {spec = "pcf,pcf->pc"}
  %nearest = array.argmin %distances {axis = 1}
  %no_sums = array.broadcast %zero, %k, %features : tensor<?x?xf32>
  %sums = array.scatter %no_sums, %nearest, %points {axis = 0, combine = "add"}
  %no_members = array.broadcast %zero, %k : tensor<?x1xf32>
  %members = array.scatter %no_members, %nearest, %one {axis = 0, combine = "add"}
  %means = array.div %sums, %members
  %is_empty = array.eq %members, %zero
  %moved = array.where %is_empty, %centres, %means
  return %moved, %nearest : tensor<?x?xf32>, tensor<?xi64>
}
