// erfc of a double, to about 5 ulp like CUDA's own. That one has a branch, so it loads its coefficients anew for each
// of a thread's elements. NVRTC compiles this beside the op table's op_erfc, which it overloads.

template <int count>
double horner(double x, const double (&coefficients)[count]) {
  double sum = coefficients[count - 1];
#pragma unroll
  for (int i = count - 2; i >= 0; --i) sum = fma(sum, x, coefficients[i]);
  return sum;
}

double op_erfc(double x) {
  // tools/fit_erfc.py makes these. With t = a / (a + 3.5), the first is (a + 3.5) exp(a^2) erfc(a) in powers of t -
  // 1/2, for a up to 27.5. The second is exp(f) for |f| up to log(2) / 2.
  constexpr double scaled_erfc[]{
      1.08705558926226,      -1.875599449134224,  2.7764545865385775,   -3.482048213735097,    3.6118179463585927,
      -2.95419861243249,     1.6971916724243434,  -0.4066624438454072,  -0.3341708009895505,   0.3658402237844051,
      -0.0430716595887355,   -0.153143512186136,  0.07637892631989238,  0.05934467325455171,   -0.0555751306675607,
      -0.026099130056422695, 0.036079229605627,   0.015232653099634952, -0.021887238143995274, -0.011416062175996718,
      0.009469708713553264,  0.006907352765478631};
  constexpr double small_exp[]{1,
                               1,
                               0.5000000000000001,
                               0.16666666666666669,
                               0.041666666666624164,
                               0.008333333333330065,
                               0.0013888888917196719,
                               0.00019841269863040545,
                               2.4801521322368692e-05,
                               2.7557268480310024e-06,
                               2.7620075879983367e-07,
                               2.5100375832561234e-08};
  const double a = fabs(x) > 27.5 ? 27.5 : fabs(x);  // where the result has underflowed

  double inverse;
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(inverse) : "d"(a + 3.5));
  const double error = fma(a + 3.5, -inverse, 1.0);
  inverse = fma(fma(error, error, error), inverse, inverse);
  const double scaled = horner(fma(a, inverse, -0.5), scaled_erfc) * inverse;

  // exp(-a^2) = 2^n exp(f). Adding the shift rounds n into the low bits. Only the last product may be subnormal.
  constexpr double shift = 0x1.8p52, ln2_high = 0x1.62e42fefp-1, ln2_low = 0x1.473de6af278edp-34;
  const double shifted = fma(a * a, -0x1.71547652b82fep0, shift);
  const double n = shifted - shift;
  const double f = fma(n, -ln2_low, fma(a, -a, n * -ln2_high));
  const double power = __hiloint2double((__double2loint(shifted) + 1023 + 512) << 20, 0);
  const double tail = horner(f, small_exp) * scaled * power * 0x1p-512;
  return x < 0 ? 2 - tail : tail;
}
