// Recognises the usual texts of each scalar type, so that an eager writer can take one without
// asking the core yet.
//
// A pattern here matches only what the core is certain to take. It decides nothing else: the core
// converts these texts later, and judges every other text at once.

import type { FixedDetails } from "../../../operations/rows.js";
import type { TimeZones } from "./zones.js";

const whole = (pattern: string) => new RegExp(`^(?:${pattern})$`);

/** Every type of date and time has these years. February 29 is left to the core. */
const YEAR = "(?:20\\d\\d|19[89]\\d|197[1-9])";
const MONTH_AND_DAY =
  "(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1\\d|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31)";
const HOUR_AND_MINUTE = "(?:[01]\\d|2[0-3]):[0-5]\\d";
const DAY = `${YEAR}-${MONTH_AND_DAY}`;
const TIME = `${DAY}[T ]${HOUR_AND_MINUTE}:[0-5]\\d(?:\\.\\d{1,9})?`;
const OCTET = "(?:25[0-5]|2[0-4]\\d|1\\d\\d|[1-9]?\\d)";
const DOTTED = `(?:${OCTET}\\.){3}${OCTET}`;
const GROUP = "[0-9a-fA-F]{1,4}";
const GROUPS = `(?:${GROUP}(?::${GROUP})*)?`;
const FEWER_THAN_8_COLONS = "(?!(?:[^:]*:){8})";

const DATE = whole(DAY);
const INSTANT = whole(`${TIME}(?:Z|[+-]${HOUR_AND_MINUTE})`);
const NAIVE_TIME = whole(TIME);
const IPV4 = whole(DOTTED);
const IPV6 = whole(
  `(?:::ffff:)?${DOTTED}|(?:${GROUP}:){7}${GROUP}|${FEWER_THAN_8_COLONS}${GROUPS}::${GROUPS}`,
);
const PRINTABLE_ASCII = whole("[ -~]*");
const DIGITS = whole("\\d{1,39}");
/** Even the narrowest float holds these. */
const FLOAT = whole("-?\\d{1,30}(?:\\.\\d{1,30})?");

export function certainlyFits(type: FixedDetails, zones: TimeZones): (text: string) => boolean {
  switch (type.family) {
    case "instant":
      return (text) => {
        if (INSTANT.test(text)) return true;
        if (!NAIVE_TIME.test(text)) return false;
        zones.of(type.zone); // This throws if the runtime does not know the zone.
        return true;
      };
    case "date":
      return (text) => DATE.test(text);
    case "ipv4":
      return (text) => IPV4.test(text);
    case "ipv6":
      return (text) => IPV6.test(text);
    case "float":
      return (text) => FLOAT.test(text);
    case "fixedString":
      return (text) => text.length <= type.width && PRINTABLE_ASCII.test(text);
    case "decimal": {
      const short = shortNumbers(type);
      return (text) => short.test(text);
    }
    case "int":
    case "wideInt": {
      const short = shortNumbers(type);
      return (text) => short.test(text) || (DIGITS.test(text) && BigInt(text) <= type.max);
    }
    default:
      return () => false;
  }
}

/** Matches the numbers that have too few digits to be out of range or to lose any. */
function shortNumbers({ min, max, scale }: FixedDetails): RegExp {
  const wholeDigits = String(max + 1n).length - 1 - scale;
  const sign = min < 0n ? "-?" : "";
  const integer = wholeDigits > 0 ? `\\d{1,${wholeDigits}}` : "0";
  return whole(sign + integer + (scale > 0 ? `(?:\\.\\d{1,${scale}})?` : ""));
}
