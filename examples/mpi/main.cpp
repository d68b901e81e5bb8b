// Multiplies two square matrices on any number of MPI ranks. Every rank holds both inputs and computes its share of
// the product, and one MPI_Allgatherv gives every rank the whole of it.
//
//   weft emit matmul.mlir --spmd -o matmul.cpp --header matmul.h
//   mpicxx -O2 -march=native -fopenmp main.cpp matmul.cpp -o matmul
//   OMP_NUM_THREADS=1 mpirun -n 2 ./matmul 2048

#include <mpi.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <random>
#include <vector>

#include "matmul.h"

namespace {

using Matrix = std::vector<float>;

constexpr int kLargestSize = 46340;  // MPI counts elements in an int
constexpr int kRepeats = 5;

// Consecutive elements of the result that one rank writes.
struct Run {
  int first;
  int length;
};

// The tile shapes are weft's choice, so a rank learns its share by watching one call. The share depends on the extents
// and the number of ranks, never on the data.
template <typename Compute>
std::vector<Run> findShare(Matrix& result, Compute compute) {
  std::fill(result.begin(), result.end(), NAN);  // the product of finite inputs has none
  compute();

  std::vector<Run> runs;
  for (int i = 0; i < static_cast<int>(result.size()); ++i) {
    if (std::isnan(result[i])) continue;
    if (runs.empty() || runs.back().first + runs.back().length != i) runs.push_back({i, 0});
    ++runs.back().length;
  }
  return runs;
}

// Completes a result of which each rank has written its share.
class Exchange {
 public:
  Exchange(const std::vector<Run>& share, int rank, int ranks) : rank_(rank), ranks_(ranks), shares_(ranks) {
    shares_[rank] = share;
    for (int owner = 0; owner < ranks; ++owner) {
      std::vector<Run>& runs = shares_[owner];
      int runCount = static_cast<int>(runs.size());
      MPI_Bcast(&runCount, 1, MPI_INT, owner, MPI_COMM_WORLD);
      runs.resize(runCount);
      MPI_Bcast(runs.data(), runCount, MPI_2INT, owner, MPI_COMM_WORLD);

      int count = 0;
      for (Run run : runs) count += run.length;
      counts_.push_back(count);
      offsets_.push_back(static_cast<int>(packed_.size()));
      packed_.resize(packed_.size() + count);
    }
  }

  void assemble(Matrix& result) {
    if (ranks_ == 1) return;
    pack(result);
    MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, packed_.data(), counts_.data(), offsets_.data(), MPI_FLOAT,
                   MPI_COMM_WORLD);
    for (int owner = 0; owner < ranks_; ++owner) {
      if (owner != rank_) unpack(owner, result);
    }
  }

 private:
  void pack(const Matrix& result) {
    float* next = packed_.data() + offsets_[rank_];
    for (Run run : shares_[rank_]) next = std::copy_n(&result[run.first], run.length, next);
  }

  void unpack(int owner, Matrix& result) const {
    const float* next = packed_.data() + offsets_[owner];
    for (Run run : shares_[owner]) {
      std::copy_n(next, run.length, &result[run.first]);
      next += run.length;
    }
  }

  int rank_;
  int ranks_;
  std::vector<std::vector<Run>> shares_;
  std::vector<float> packed_;  // the shares, one after another
  std::vector<int> counts_;
  std::vector<int> offsets_;
};

// The same on every rank. Small integers keep every sum exact, so the check needs no tolerance.
Matrix smallIntegers(int size, unsigned seed) {
  std::minstd_rand random(seed);
  Matrix matrix(size * size);
  for (float& element : matrix) element = static_cast<float>(random() % 9) - 4;
  return matrix;
}

std::vector<double> times(const Matrix& matrix, const std::vector<double>& x) {
  std::vector<double> y(x.size());
  for (size_t i = 0; i < y.size(); ++i) y[i] = std::inner_product(x.begin(), x.end(), &matrix[i * x.size()], 0.0);
  return y;
}

// Freivalds' check: C x = A (B x) takes three matrix-vector products instead of another matmul.
bool isProduct(const Matrix& c, const Matrix& a, const Matrix& b, int size) {
  std::vector<double> x(size);
  std::iota(x.begin(), x.end(), 1);
  return times(c, x) == times(a, times(b, x));
}

void fail(const char* reason) {
  std::fprintf(stderr, "error: %s\n", reason);
  MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
}

}  // namespace

int main(int argc, char** argv) {
  int threadSupport = 0, rank = 0, ranks = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threadSupport);  // the kernel may use OpenMP within a rank
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const int size = argc > 1 ? std::atoi(argv[1]) : 1024;
  if (size < 1 || size > kLargestSize) fail("the size must be from 1 to 46340");

  const Matrix a = smallIntegers(size, 1), b = smallIntegers(size, 2);
  Matrix c(size * size);
  const auto computeShare = [&] {
    if (weft_matmul(rank, ranks, a.data(), size, size, b.data(), size, size, c.data()) != 0) fail(weft_matmul_error());
  };
  Exchange exchange(findShare(c, computeShare), rank, ranks);

  double best = INFINITY;
  for (int repeat = 0; repeat < kRepeats; ++repeat) {
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    computeShare();
    exchange.assemble(c);
    MPI_Barrier(MPI_COMM_WORLD);
    best = std::min(best, MPI_Wtime() - start);
  }

  if (!isProduct(c, a, b, size)) fail("the assembled product is wrong");
  if (rank == 0) std::printf("%d x %d on %d rank(s): correct, %.3f ms\n", size, size, ranks, best * 1e3);
  MPI_Finalize();
}
