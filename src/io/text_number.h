/* Decimal numbers. strtod() would take most of a parser's time, and follows the locale. */
#ifndef PG_IO_TEXT_NUMBER_H
#define PG_IO_TEXT_NUMBER_H

#include <math.h>

#include "base/simd.h"

static inline bool pg_is_digit(int32_t character) {
  return character >= '0' && character <= '9';
}

static inline double pg_power_of_ten(int64_t exponent) {
  static const double exact[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                 1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
  return exponent <= 22 ? exact[exponent] : pow(10, (double)exponent);
}

/* Appends digits to `number` until it has 18, and returns their end. */
PG_INLINE const char *pg_take_digits(const char *at, int64_t *number) {
  for (; pg_is_digit(*at) && *number < 100000000000000000; at++)
    *number = *number * 10 + (*at - '0');
  return at;
}

/* Takes a finite number, correctly rounded to 15 digits, and returns its end: `text` if there is
 * none. `comma` allows a decimal comma. */
PG_INLINE const char *pg_take_number(const char *text, bool comma, double *number) {
  const char *first = text + (*text == '-');
  int64_t digits = 0, exponent = 0;
  const char *at = pg_take_digits(first, &digits);
  bool has_digits = at > first;
  if (*at == '.' || (*at == ',' && comma)) {
    const char *decimals = at + 1;
    at = pg_take_digits(decimals, &digits);
    exponent = decimals - at;
    has_digits |= at > decimals;
    while (pg_is_digit(*at))
      at++;
  }
  if (*at == 'e' || *at == 'E') {
    const char *sign = at + 1, *power_digits = sign + (*sign == '-' || *sign == '+');
    int64_t power = 0;
    if (pg_is_digit(*power_digits)) at = pg_take_digits(power_digits, &power);
    exponent += *sign == '-' ? -power : power;
  }
  double value = (double)(first > text ? -digits : digits);
  if (exponent < 0) value /= pg_power_of_ten(-exponent);
  if (exponent > 0) value *= pg_power_of_ten(exponent);
  *number = value;
  return has_digits && (exponent <= 0 || isfinite(value)) ? at : text;
}

#endif
