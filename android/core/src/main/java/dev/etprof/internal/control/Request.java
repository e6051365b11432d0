package dev.etprof.internal.control;

import java.net.URI;
import java.net.URISyntaxException;
import java.util.HashMap;
import java.util.Map;

/** A content URI, taken apart. Parameters that this version does not know are ignored. */
final class Request {
  private final String action;
  private final Map<String, String> parameters = new HashMap<>();

  Request(String text) throws Refusal {
    URI uri;
    try {
      uri = new URI(text);
    } catch (URISyntaxException e) {
      throw new Refusal("bad_request", e.getMessage());
    }
    action = String.valueOf(uri.getPath());
    if (uri.getQuery() != null) {
      for (String pair : uri.getQuery().split("&", -1)) {
        int equals = pair.indexOf('=');
        if (equals > 0) {
          parameters.put(pair.substring(0, equals), pair.substring(equals + 1));
        }
      }
    }
  }

  String action() {
    return action;
  }

  boolean has(String name) {
    return parameters.containsKey(name);
  }

  String text(String name) throws Refusal {
    if (!has(name)) {
      throw new Refusal("bad_request", action + " needs the parameter " + name);
    }
    return parameters.get(name);
  }

  /** A number above 0 and at most {@code limit}. */
  double number(String name, long limit) throws Refusal {
    String text = text(name);
    double value = text.matches("[0-9]+(\\.[0-9]+)?") ? Double.parseDouble(text) : 0;
    if (value <= 0 || value > limit) {
      throw new Refusal(
          "bad_request", name + " must be above 0 and at most " + limit + ", not " + text);
    }
    return value;
  }
}
