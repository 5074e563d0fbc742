package io.fairpool.internal.dialect;

import java.util.Set;

/** The words that may stand before a parenthesis in a plain read. Their value depends on no transaction. */
final class PureWords {
    private static final String SYNTAX = """
            all and any array as between by case cube distinct else except exists filter from group grouping having
            ilike in index intersect is join lateral like limit materialized not offset on or over partition rollup row
            select sets some then union using values when where
            """;
    private static final String TYPES = """
            binary bit char character datetime decimal float interval numeric time timestamp timestamptz varchar varying
            """;
    private static final String FUNCTIONS = """
            abs array_agg array_length array_position array_to_string ascii avg bit_and bit_or bool_and bool_or btrim
            cardinality cast ceil ceiling char_length character_length chr coalesce concat concat_ws convert count
            cume_dist date date_part date_trunc decode dense_rank encode every exp extract first_value floor
            generate_series greatest initcap json_agg json_build_array json_build_object json_object_agg jsonb_agg
            jsonb_array_elements jsonb_array_length jsonb_build_array jsonb_build_object jsonb_extract_path
            jsonb_extract_path_text jsonb_object_agg lag last_value lead least left length ln log lower lpad ltrim max
            md5 min mod nth_value ntile nullif octet_length overlay percent_rank percentile_cont percentile_disc
            position power rank regexp_replace repeat replace reverse right round row_number row_to_json rpad rtrim sign
            split_part sqrt starts_with stddev string_agg string_to_array strpos substr substring sum to_char to_date
            to_json to_jsonb to_number to_timestamp translate trim trunc unnest upper variance
            """;
    private static final String MYSQL_FUNCTIONS = """
            date_add date_format date_sub datediff day field find_in_set group_concat hex hour if ifnull instr isnull
            json_arrayagg json_contains json_extract json_object json_unquote locate minute month second timestampadd
            timestampdiff unhex year
            """;

    /** These depend on the transaction or the time, or are syntax that is no part of a read, but leave no state. */
    private static final Set<String> STATELESS = words("""
            check conflict curdate current_date current_setting current_time current_timestamp curtime database default
            from_unixtime include key now primary rand random references returning set unique unix_timestamp user
            utc_timestamp uuid value version
            """);

    private static final Set<String> SHARED = words(SYNTAX + TYPES + FUNCTIONS);
    private static final Set<String> MYSQL_ONLY = words(MYSQL_FUNCTIONS);

    private PureWords() {}

    static boolean contains(String word, Flavour flavour) {
        return SHARED.contains(word) || (flavour == Flavour.MYSQL && MYSQL_ONLY.contains(word));
    }

    static boolean isStateless(String word) {
        return STATELESS.contains(word);
    }

    private static Set<String> words(String text) {
        return Set.of(text.split("\\s+"));
    }
}
