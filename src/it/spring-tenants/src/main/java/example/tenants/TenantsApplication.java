package example.tenants;

import io.fairpool.api.Tenant;
import java.util.function.Supplier;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;

@SpringBootApplication
public class TenantsApplication {
    /** A web application would fill this in a filter. */
    static final ThreadLocal<Tenant> CURRENT = new ThreadLocal<>();

    @Bean
    Supplier<Tenant> currentTenant() {
        return CURRENT::get;
    }
}
